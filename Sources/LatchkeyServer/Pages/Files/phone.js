// The pages' side of what a phone does: showing a QR code, and following along.

import { Refusal, advice, call, element, t } from "./ceremony.js";

/** How the token of a sign-in's link starts. */
export const SIGN_IN_PREFIX = "s.";

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 5000;

/** @type {Record<string, string>} */
const PROGRESS = {
  scan: t("Scan the code with the app on your phone. Then type this number there:"),
  opened: t("Your phone has read the code. Type this number there:"),
  push: t("If that account has a phone, it has been asked. Open the app, and type this number there:"),
};

/** @type {Record<string, string>} */
const ENDINGS = {
  denied: t("The sign-in was turned down on the phone."),
  wrong_number: t("The wrong number was typed on the phone, so this sign-in has ended. Try again."),
  expired: t("That took too long. Try again."),
};

/**
 * Runs a step again and again, until it returns true or the function returned here is called. A server that is away
 * or busy for a while ends nothing.
 * @param {(isStopped: () => boolean) => Promise<boolean>} step
 * @param {(refusal: Refusal) => void} onRefusal
 */
function poll(step, onRefusal) {
  let isStopped = false;
  const run = async () => {
    try {
      if (isStopped || (await step(() => isStopped))) return;
    } catch (error) {
      if (isStopped) return;
      if (error instanceof Refusal && error.status < 500 && error.status !== 429) return onRefusal(error);
    }
    setTimeout(run, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
  };
  run();
  return () => {
    isStopped = true;
  };
}

/** @param {{link?: string, qr?: {size: number, path: string}}} offer */
function draw({ link, qr }) {
  element("qr").toggleAttribute("hidden", !qr);
  // Phones hand a link to an app only when it leads to another host.
  element("open-app").hidden = !link || new URL(link).origin === location.origin;
  if (!link || !qr) return;
  element("open-app").setAttribute("href", link);
  element("qr").setAttribute("viewBox", `0 0 ${qr.size} ${qr.size}`);
  /** @type {Element} */ (element("qr").firstElementChild).setAttribute("d", qr.path);
}

/**
 * Screen readers say a status again whenever it is set.
 * @param {string} text
 */
function report(text) {
  if (element("progress").textContent !== text) element("progress").textContent = text;
}

/**
 * Shows an invitation's QR code and what has become of it. Returns the function that stops this.
 * @param {string} token
 * @param {() => void} onUsed
 * @param {(refusal: Refusal) => void} onRefusal
 */
export function followInvitation(token, onUsed, onRefusal) {
  /** @type {Element} */ (element("qr").firstElementChild).removeAttribute("d");
  return poll(
    async (isStopped) => {
      const invitation = await call("GET", "/invitation", undefined, token);
      if (isStopped()) return true;
      draw(invitation);
      report(invitation.opened ? t("Your phone has read the code. Follow the steps in the app.") : t("Scan this code with the app."));
      return false;
    },
    (refusal) => (refusal.reason === "used" ? onUsed() : onRefusal(refusal))
  );
}

/**
 * @param {HTMLElement} form The sign-in form, whose place the phone's panel takes.
 * @param {string} next
 */
export function offerPhoneSignIn(form, next) {
  const username = /** @type {HTMLInputElement} */ (element("push-username"));
  let stop = () => {};

  /** @param {string} problem */
  const end = (problem) => {
    element("phone-problem").textContent = problem;
    element("waiting").hidden = true;
    element("new-code").hidden = false;
  };

  /** @param {string} [name] Whom to send a push. Without it, a QR code is shown. */
  const start = (name) => {
    stop();
    /** @type {string} */
    let state;
    const step = async (/** @type {() => boolean} */ isStopped) => {
      if (!state) {
        // Only once: asking again would send another push.
        const begun = await call("POST", "/signin/phone", { username: name }).catch((error) => {
          if (!isStopped()) end(advice(error));
        });
        if (!begun || isStopped()) return true;
        state = begun.state;
        draw(begun);
        element("number").textContent = begun.number;
        element("phone-problem").textContent = "";
        element("waiting").hidden = false;
        element("new-code").hidden = !name;
      }
      const { status } = await call("POST", "/signin/phone/status", { state });
      if (status === "approved") location.replace(next);
      if (status === "approved" || isStopped()) return true;
      element("qr").classList.toggle("spent", status === "opened");
      if (status in ENDINGS) end(ENDINGS[status]);
      else report(PROGRESS[name ? "push" : status === "opened" ? "opened" : "scan"]);
      return status in ENDINGS;
    };
    stop = poll(step, (refusal) => end(advice(refusal)));
  };

  /** @param {boolean} isShown */
  const showPanel = (isShown) => {
    element("phone").hidden = !isShown;
    element("waiting").hidden = true;
    form.hidden = isShown;
    /** @type {HTMLElement} */ (isShown ? element("phone").querySelector("h1") : element("by-phone")).focus();
  };

  element("by-phone").addEventListener("click", () => {
    const typed = /** @type {HTMLInputElement | null} */ (form.querySelector("input"));
    username.value = typed ? typed.value : form.dataset.again || "";
    showPanel(true);
    start();
  });
  element("new-code").addEventListener("click", () => start());
  element("push").addEventListener("submit", (event) => {
    event.preventDefault();
    start(username.value);
  });
  element("back").addEventListener("click", () => {
    stop();
    showPanel(false);
  });
}
