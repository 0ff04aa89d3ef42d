import { Refusal, attempt, call, element, register, signIn, t } from "./ceremony.js";
import { followInvitation } from "./phone.js";

const API = "/account/api";
let remainingCodes = 0;
let hasRevokedDevice = false;

/** @param {number} seconds */
function day(seconds) {
  return new Date(seconds * 1000).toLocaleDateString(document.documentElement.lang, { day: "numeric", month: "short", year: "numeric" });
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
    credential.synced ? t("Synced between your devices") : t("On one device"),
    t("Added {0}", day(credential.created_at)),
    credential.last_used_at && t("Last used {0}", day(credential.last_used_at)),
  ];
  return row(credential.kind === "uaf" ? "phone" : "key", credential.name, facts, {
    async [t("Rename")]() {
      const name = await ask({ title: t("Rename"), text: t("Choose a name that you will recognise."), yes: t("Save"), value: credential.name });
      if (name !== null) change(t("Renamed."), () => call("PATCH", path, { name }));
    },
    async [t("Remove")]() {
      const question = isLast
        ? {
            title: t("Remove your last way to sign in?"),
            text: t("You will be signed out everywhere, and can get back in only with a recovery code or a new invitation."),
            yes: t("Remove it and lock me out"),
          }
        : {
            title: t("Remove “{0}”?", credential.name),
            text: credential.current
              ? t("Whatever was signed in with it will be signed out, and so will this browser.")
              : t("Whatever was signed in with it will be signed out."),
            yes: t("Remove"),
          };
      if ((await ask(question)) !== null) change(t("Removed."), () => call("DELETE", path + (isLast ? "?confirm=last" : "")));
    },
  });
}

/**
 * @param {any} device
 * @param {any[]} credentials
 */
function deviceRow(device, credentials) {
  const facts = [device.client_name, t("Added {0}", day(device.created_at)), t("Last active {0}", day(device.last_seen_at))];
  const isLast = credentials.every((credential) => credential.device_id === device.id);
  return row("phone", device.name, facts, {
    async [t("Revoke")]() {
      const question = {
        title: t("Revoke “{0}”?", device.name),
        text: isLast
          ? t("It holds your last way to sign in. You will be signed out everywhere, and can get back in only with a recovery code or a new invitation. Recovery codes that were made on it will stop working too.")
          : t("Its keys will stop working at once, and whatever was signed in with them will be signed out. Recovery codes that were made on it will stop working too."),
        yes: isLast ? t("Revoke it and lock me out") : t("Revoke"),
      };
      if ((await ask(question)) === null) return;
      await change(t("The device was revoked."), async () => {
        await call("DELETE", `${API}/devices/${device.id}${isLast ? "?confirm=last" : ""}`);
        hasRevokedDevice = true;
      });
      element("survivors").focus();
    },
  });
}

/** Shows an invitation's QR code until a phone has used it. Closing the dialog cancels the invitation. */
async function addPhone() {
  const invitation = await call("POST", `${API}/invitations`);
  const dialog = /** @type {any} */ (element("invitation"));
  const stop = followInvitation(
    invitation.token,
    () => dialog.close("added"),
    () => dialog.close("over")
  );
  dialog.returnValue = "";
  dialog.showModal();
  dialog.onclose = () => {
    stop();
    if (dialog.returnValue === "over") {
      element("problem").textContent = t("The QR code is no longer valid. Add the phone again to get a new one.");
    } else if (dialog.returnValue === "added") {
      change(t("The phone was added."), async () => {});
    } else {
      // A phone may have used it in the last moment, and then it must show up in the list.
      const withdraw = () => call("DELETE", `${API}/invitations/${invitation.invitation_id}`);
      change("", () => withdraw().catch((error) => (error.code === "already_used" ? null : Promise.reject(error))));
    }
  };
}

/** @param {any} grant */
function grantRow(grant) {
  const facts = [t("Signed in {0}", day(grant.created_at)), t("Last active {0}", day(grant.last_used_at))];
  return row("app", grant.client_name, facts, {
    [t("Sign out")]: () => change(t("The app was signed out."), () => call("DELETE", `${API}/grants/${grant.id}`)),
  });
}

async function refresh() {
  try {
    const paths = ["credentials", "devices", "grants", "recovery-codes"];
    const [{ credentials }, { devices }, { grants }, { remaining }] = await Promise.all(paths.map((path) => call("GET", `${API}/${path}`)));
    const rowOf = (/** @type {any} */ credential) => credentialRow(credential, credentials.length === 1);
    const survivors = credentials.filter((/** @type {any} */ each) => hasRevokedDevice && each.synced);
    element("credentials").replaceChildren(...credentials.map(rowOf));
    element("devices").replaceChildren(...devices.map((/** @type {any} */ each) => deviceRow(each, credentials)));
    element("about-devices").textContent = devices.length
      ? t("If you lose one, revoke it here.")
      : t("You have none. With the app on your phone, you can sign in and approve requests.");
    element("synced").replaceChildren(...survivors.map(rowOf));
    element("survivors").hidden = survivors.length === 0;
    element("grants").replaceChildren(...grants.map(grantRow));
    element("no-grants").hidden = grants.length > 0;
    remainingCodes = remaining;
    element("remaining").textContent = remaining
      ? t("You have {0} left. Each lets you create a new passkey if you lose the others.", remaining)
      : t("You have none. A code lets you create a new passkey if you lose the others.");
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 401)) throw error;
    location.reload();
  }
}

element("add").addEventListener("click", () => change(t("The passkey was added."), () => register()));

element("add-phone").addEventListener("click", () => change("", addPhone));

element("make-codes").addEventListener("click", async () => {
  const question = { title: t("Replace your recovery codes?"), text: t("The codes that you have now will stop working."), yes: t("Replace them") };
  if (remainingCodes > 0 && (await ask(question)) === null) return;
  change(t("New recovery codes are shown."), async () => {
    const { codes } = await call("POST", `${API}/recovery-codes`);
    const items = codes.map((/** @type {string} */ code) => Object.assign(document.createElement("li"), { textContent: code }));
    element("codes").replaceChildren(...items);
    element("fresh-codes").hidden = false;
    element("fresh-codes").focus();
  });
});

attempt(refresh);
