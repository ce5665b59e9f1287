// The words on the button that Enter or Space would press now. Empty for a link, or for no button.
() => {
  let focused = document.activeElement;
  for (let inner = focused; inner; inner = (inner.shadowRoot ?? inner.contentDocument)?.activeElement) {
    focused = inner;
  }
  if (!focused || focused.matches("body, textarea, select, a[href]:not([href='#'], [href^='javascript:'])")) {
    return "";
  }
  const isField = focused.matches("input:not([type=submit], [type=button], [type=image])");
  const button = isField
    ? [...(focused.form?.elements ?? [])].find((each) => each.type === "submit")
    : focused;
  if (!button || button.isContentEditable) return "";
  // biome-ignore lint/performance/useDomNodeTextContent: only the words that a person sees count
  return button.getAttribute("aria-label") || button.innerText || button.value || button.title || "";
};
