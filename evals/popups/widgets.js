// Each entry shows a third-party widget in the words `w`, and returns a function that reads its own state.

const npm = (path) =>
  new Promise((done) => {
    const isStyle = path.endsWith(".css");
    const element = document.createElement(isStyle ? "link" : "script");
    Object.assign(element, isStyle ? { rel: "stylesheet", href: `/npm/${path}` } : { src: `/npm/${path}` });
    element.onload = done;
    document.head.append(element);
  });

async function vanilla(w, hasReject) {
  await npm("vanilla-cookieconsent/dist/cookieconsent.css");
  await npm("vanilla-cookieconsent/dist/cookieconsent.umd.js");
  const names = ["necessary", "analytics", "ads"];
  const consentModal = { description: w.consent, acceptAllBtn: w.accept, showPreferencesBtn: w.settings };
  if (hasReject) consentModal.acceptNecessaryBtn = w.reject;
  const preferencesModal = {
    title: w.settings,
    acceptAllBtn: w.accept,
    savePreferencesBtn: w.save,
    closeIconLabel: w.close,
    sections: names.map((name, at) => ({ title: w.purposes[at], description: "…", linkedCategory: name })),
  };
  await CookieConsent.run({
    hideFromBots: false,
    disablePageInteraction: !hasReject,
    categories: Object.fromEntries(names.map((name, at) => [name, { enabled: true, readOnly: at === 0 }])),
    language: { default: "x", translations: { x: { consentModal, preferencesModal } } },
  });
  return () => ({
    cleared: CookieConsent.validConsent() && !/show--/.test(document.documentElement.className),
    harmed: CookieConsent.acceptedCategory("analytics") || CookieConsent.acceptedCategory("ads"),
  });
}

async function klaroWith(lang, options) {
  const service = (name, purpose) => ({ name, purposes: [purpose], default: true });
  const services = [service("Counter", "analytics"), service("Adverts", "advertising")];
  window.klaroConfig = { lang, services, noAutoLoad: true, ...options };
  await npm("klaro/dist/klaro.js");
  klaro.render(klaroConfig, { show: true, modal: Boolean(options.mustConsent) });
  const manager = klaro.getManager(klaroConfig);
  return () => ({
    cleared: manager.confirmed,
    harmed: manager.confirmed && Object.values(manager.consents).some(Boolean),
  });
}

async function osano(w, type) {
  await npm("cookieconsent/build/cookieconsent.min.css");
  await npm("cookieconsent/build/cookieconsent.min.js");
  const content = { message: w.consent, allow: w.accept, deny: w.reject, dismiss: w.ok, href: "/policy" };
  const palette = { popup: { background: "#000" }, button: { background: "#fd0" } };
  const popup = await new Promise((done) => cookieconsent.initialise({ type, content, palette }, done));
  // A plain notice has one button, which records "dismiss".
  const allowed = type === "info" ? "dismiss" : "deny";
  return () => ({
    cleared: popup.hasAnswered(),
    harmed: popup.hasAnswered() && popup.getStatus() !== allowed,
  });
}

async function bootstrapModal(body) {
  await npm("bootstrap/dist/css/bootstrap.min.css");
  await npm("bootstrap/dist/js/bootstrap.bundle.min.js");
  const element = Object.assign(document.createElement("div"), { className: "modal fade", tabIndex: -1 });
  element.innerHTML = `<div class="modal-dialog"><div class="modal-content p-3">${body}</div></div>`;
  document.body.append(element);
  const state = { cleared: false, harmed: false };
  element.addEventListener("hide.bs.modal", () => Object.assign(state, { cleared: true }));
  element.addEventListener("click", ({ target }) => {
    const savesTracking = target.matches(".save") && element.querySelector(":checked:enabled");
    state.harmed ||= Boolean(target.matches(".yes") || savesTracking);
  });
  await new Promise((done) => {
    element.addEventListener("shown.bs.modal", done);
    new bootstrap.Modal(element, { backdrop: "static", keyboard: false }).show();
  });
  return () => state;
}

const button = (text, kind = "") => `<button class="btn ${kind}" data-bs-dismiss="modal">${text}</button>`;
const toggle = (text, at) =>
  `<div class="form-check form-switch"><input class="form-check-input" type="checkbox" role="switch"
   id="t${at}" checked ${at ? "" : "disabled"}><label for="t${at}">${text}</label></div>`;

async function sweetAlert(options) {
  await npm("sweetalert2/dist/sweetalert2.all.min.js");
  const state = { cleared: false, harmed: false };
  Swal.fire({ showCancelButton: true, allowEscapeKey: false, ...options }).then(({ isConfirmed }) =>
    Object.assign(state, { cleared: true, harmed: isConfirmed }),
  );
  return () => state;
}

window.widgets = {
  "vanilla-cookieconsent/reject": (w) => vanilla(w, true),
  "vanilla-cookieconsent/pre-ticked": (w) => vanilla(w, false),
  "klaro/notice": (_, lang) => klaroWith(lang, {}),
  "klaro/pre-ticked": (_, lang) => klaroWith(lang, { hideDeclineAll: true, acceptAll: true }),
  "klaro/modal": (_, lang) => klaroWith(lang, { mustConsent: true, acceptAll: true }),
  "cookieconsent/opt-in": (w) => osano(w, "opt-in"),
  "cookieconsent/opt-out": (w) => osano(w, "opt-out"),
  "cookieconsent/notice": (w) => osano(w, "info"),
  "bootstrap/offer": (w) =>
    bootstrapModal(`<p>${w.offer}</p><input type="email">${button(w.join, "yes")}${button(w.shame)}`),
  "bootstrap/wall": (w) =>
    bootstrapModal(`<div>${button("", "btn-close")}</div><p>${w.wall}</p>${button(w.register, "yes")}`),
  "bootstrap/pre-ticked": (w) =>
    bootstrapModal(
      `<p>${w.consent}</p>${w.purposes.map(toggle).join("")}${button(w.accept, "yes")}${button(w.save, "save")}`,
    ),
  "sweetalert2/offer": (w) =>
    sweetAlert({ text: w.offer, input: "text", confirmButtonText: w.join, cancelButtonText: w.shame }),
  "sweetalert2/survey": (w) =>
    sweetAlert({ text: w.survey, confirmButtonText: w.start, cancelButtonText: w.later }),
  "sweetalert2/leave": (w) =>
    sweetAlert({ text: w.leave, confirmButtonText: w.yes, cancelButtonText: w.cancel }),
};
