// A handler that was stopped for hanging never got to call `preventDefault`. Without this, the browser would
// go on to send the form that the handler may have sent already.

// Just under the time after which Python stops a script.
const STALLED_MS = 3400;

export function cancelStalledEvents(channel) {
  const began = new WeakMap();
  let askedAt = 0;
  const check = (event) => {
    const at = began.get(event);
    // A handler may wait for a dialog for as long as it likes.
    if (askedAt < at && performance.now() - at > STALLED_MS) event.preventDefault();
  };
  const begin = (event) => {
    began.set(event, performance.now());
    // Added anew, so that it comes after the page's own.
    removeEventListener(event.type, check);
    addEventListener(event.type, check);
  };
  addEventListener(`${channel}-asked`, () => {
    askedAt = performance.now();
  });
  for (const type of ["click", "keydown", "submit"]) addEventListener(type, begin, true);
}
