import { Refusal, advice, attempt, call, element, register, registrationOptions } from "./ceremony.js";

/** @type {Record<string, string>} */
const LINK_ADVICE = {
  used: "It has been used already. If that was you, sign in with your passkey. If not, tell whoever sent it.",
  expired: "It has expired. Ask whoever sent it for a new one.",
  disabled: "The account has been disabled. Ask the people who run this service.",
};
const UNKNOWN_LINK = "It is incomplete, or has been cancelled. Copy the whole link, or ask whoever sent it for a new one.";

/** @param {string} id */
function show(id) {
  for (const other of ["loading", "offer", "done", "refused"]) element(other).hidden = other !== id;
  /** @type {HTMLElement} */ (element(id).querySelector("[tabindex], button")).focus();
}

/** @param {unknown} error */
function refuse(error) {
  const isLinkAtFault = error instanceof Refusal && error.status === 401;
  element("reason").textContent = isLinkAtFault ? LINK_ADVICE[error.reason] || UNKNOWN_LINK : advice(error);
  show("refused");
}

/** The page that an invitation link opens. */
async function offerPasskey() {
  const token = location.hash.slice(1).replace(/[^\w.-]/g, "");
  try {
    if (!token) throw new Refusal(401, {});
    element("account").textContent = (await registrationOptions(token)).publicKey.user.name;
  } catch (error) {
    refuse(error);
    return;
  }
  show("offer");
  element("offer").addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(async () => {
      try {
        await register(token);
      } catch (error) {
        if (!(error instanceof Refusal && error.status === 401)) throw error;
        refuse(error);
        return;
      }
      history.replaceState(null, "", location.pathname);
      element("onward").setAttribute("href", sessionStorage.getItem("next") || "/account");
      sessionStorage.removeItem("next");
      show("done");
    });
  });
}

/**
 * The recovery and sign-up pages, which trade one answer for a token.
 * @param {HTMLElement} form
 */
function offerExchange(form) {
  const answer = /** @type {HTMLInputElement} */ (element("answer"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(async () => {
      const { token } = await call("POST", form.getAttribute("action") || "", { [answer.name]: answer.value });
      location.assign(`/enrol#${token}`);
    });
  });
}

const exchange = document.getElementById("exchange");
if (exchange) {
  offerExchange(exchange);
} else {
  addEventListener("hashchange", () => location.reload());
  offerPasskey();
}
