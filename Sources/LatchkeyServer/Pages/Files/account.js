import { Refusal, attempt, call, element, register, signIn } from "./ceremony.js";

const API = "/account/api";
let remainingCodes = 0;

/** @param {number} seconds */
function day(seconds) {
  return new Date(seconds * 1000).toLocaleDateString(undefined, { day: "numeric", month: "short", year: "numeric" });
}

/**
 * Asks in a dialog. Gives null for no; for yes, the field's text, or "" when there is no field.
 * @param {{title: string, text: string, yes: string, value?: string}} question
 * @returns {Promise<string | null>}
 */
function ask({ title, text, yes, value }) {
  const dialog = /** @type {any} */ (element("question"));
  const input = /** @type {HTMLInputElement} */ (element("question-input"));
  const hasField = value !== undefined;
  element("question-title").textContent = title;
  element("question-text").textContent = text;
  element("question-yes").textContent = yes;
  element("question-yes").className = hasField ? "primary" : "danger";
  Object.assign(input, { hidden: !hasField, required: hasField, value: value || "" });
  dialog.returnValue = "no";
  dialog.showModal();
  (hasField ? input : element("question-no")).focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes" ? input.value : null), { once: true });
  });
}

/**
 * Makes a change, with a new sign-in first if the server asks for one, and shows the account as it is then.
 * @param {string} news
 * @param {() => Promise<unknown>} action
 */
function change(news, action) {
  return attempt(async () => {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
      if (error.code === "insufficient_user_authentication") {
        await signIn({ again: true });
        await action();
      }
    }
    await refresh();
    element("news").textContent = news;
  });
}

/**
 * @param {string} icon
 * @param {string} name
 * @param {unknown[]} facts
 * @param {Record<string, () => unknown>} actions
 */
function row(icon, name, facts, actions) {
  const item = /** @type {Element} */ (/** @type {HTMLTemplateElement} */ (element("row")).content.cloneNode(true));
  const part = (/** @type {string} */ selector) => /** @type {Element} */ (item.querySelector(selector));
  part("use").setAttribute("href", `#icon-${icon}`);
  part("bdi").textContent = name;
  part(".about span").textContent = facts.filter(Boolean).join(" · ");
  for (const [label, action] of Object.entries(actions)) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
    button.setAttribute("aria-label", `${label}: ${name}`);
    button.addEventListener("click", action);
    part(".actions").append(button);
  }
  return item;
}

/**
 * @param {any} credential
 * @param {boolean} isLast
 */
function credentialRow(credential, isLast) {
  const path = `${API}/credentials/${encodeURIComponent(credential.id)}`;
  const facts = [
    credential.model,
    credential.synced ? "Synced between your devices" : "On one device",
    `Added ${day(credential.created_at)}`,
    credential.last_used_at && `Last used ${day(credential.last_used_at)}`,
  ];
  return row(credential.kind === "uaf" ? "phone" : "key", credential.name, facts, {
    async Rename() {
      const name = await ask({ title: "Rename", text: "Choose a name that you will recognise.", yes: "Save", value: credential.name });
      if (name !== null) change("Renamed.", () => call("PATCH", path, { name }));
    },
    async Remove() {
      const question = isLast
        ? {
            title: "Remove your last way to sign in?",
            text: "You will be signed out everywhere, and can get back in only with a recovery code or a new invitation.",
            yes: "Remove it and lock me out",
          }
        : {
            title: `Remove “${credential.name}”?`,
            text: `Whatever was signed in with it will be signed out${credential.current ? ", and so will this browser" : ""}.`,
            yes: "Remove",
          };
      if ((await ask(question)) !== null) change("Removed.", () => call("DELETE", path + (isLast ? "?confirm=last" : "")));
    },
  });
}

/** @param {any} grant */
function grantRow(grant) {
  const facts = [`Signed in ${day(grant.created_at)}`, `Last active ${day(grant.last_used_at)}`];
  return row("app", grant.client_name, facts, {
    "Sign out": () => change("The app was signed out.", () => call("DELETE", `${API}/grants/${grant.id}`)),
  });
}

async function refresh() {
  try {
    const paths = ["credentials", "grants", "recovery-codes"];
    const [{ credentials }, { grants }, { remaining }] = await Promise.all(paths.map((path) => call("GET", `${API}/${path}`)));
    element("credentials").replaceChildren(...credentials.map((/** @type {any} */ each) => credentialRow(each, credentials.length === 1)));
    element("grants").replaceChildren(...grants.map(grantRow));
    element("no-grants").hidden = grants.length > 0;
    remainingCodes = remaining;
    element("remaining").textContent = remaining
      ? `You have ${remaining} left. Each lets you create a new passkey if you lose the others.`
      : "You have none. A code lets you create a new passkey if you lose the others.";
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 401)) throw error;
    location.reload();
  }
}

element("add").addEventListener("click", () => change("The passkey was added.", () => register()));

element("make-codes").addEventListener("click", async () => {
  const question = { title: "Replace your recovery codes?", text: "The codes that you have now will stop working.", yes: "Replace them" };
  if (remainingCodes > 0 && (await ask(question)) === null) return;
  change("New recovery codes are shown.", async () => {
    const { codes } = await call("POST", `${API}/recovery-codes`);
    const items = codes.map((/** @type {string} */ code) => Object.assign(document.createElement("li"), { textContent: code }));
    element("codes").replaceChildren(...items);
    element("fresh-codes").hidden = false;
    element("fresh-codes").focus();
  });
});

attempt(refresh);
