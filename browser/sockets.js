// Holds WebSockets to the allowed origins. The browser offers no way to intercept them, but a content
// security policy covers them, cannot be taken back, and passes on to blank frames and blob workers.

export function limitSockets(policy) {
  const create = (name) => document.createElementNS("http://www.w3.org/1999/xhtml", name);
  const meta = create("meta");
  meta.httpEquiv = "Content-Security-Policy";
  meta.content = policy;
  // A policy counts only in the document's head, which at the start of a document is not there yet.
  let added = meta;
  if (!document.head) {
    added = create("head");
    added.append(meta);
  }
  if (!document.documentElement) {
    const head = added;
    added = create("html");
    added.append(head);
  }
  (document.head ?? document.documentElement ?? document).appendChild(added);
  added.remove();
}
