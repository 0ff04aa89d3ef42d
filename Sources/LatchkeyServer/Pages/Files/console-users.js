// The console's pages about users, their devices and their history.
import { element } from "./ceremony.js";
import { qrCode } from "./console-charts.js";
import { api, ask, card, change, conclude, facts, heading, make, menu, platformName, run, setParameter, words } from "./console.js";

/** @typedef {import("./console.js").Child} Child */

const PAGE_SIZE = 25;
const ORIGINS = new Map([["admin", "an operator"], ["import", "an import"], ["signup", "signing up"]]);

/** The events that the menu offers. Any other is shown by its own name. */
const EVENTS = new Map([
  ["signin.succeeded", "Signed in"],
  ["signin.failed", "Sign-in failed"],
  ["signin.ended", "Signed out"],
  ["credential.added", "Credential added"],
  ["credential.removed", "Credential removed"],
  ["credential.refused", "Credential refused"],
  ["device.revoked", "Device revoked"],
  ["instance.refused", "App refused"],
  ["invitation.created", "Invited"],
  ["recovery.code_used", "Recovery code used"],
  ["user.created", "User added"],
  ["user.imported", "Users imported"],
  ["user.disabled", "User disabled"],
  ["user.deleted", "User deleted"],
  ["user.admin_granted", "Admin role given"],
  ["user.admin_removed", "Admin role taken away"],
  ["admin.refused", "Wrong admin token"],
]);

/**
 * @param {number} seconds
 * @param {boolean} [withClock]
 */
function when(seconds, withClock) {
  const date = new Date(seconds * 1000);
  const year = !withClock || date.getFullYear() !== new Date().getFullYear() ? "numeric" : undefined;
  const clock = withClock ? "2-digit" : undefined;
  return date.toLocaleString(undefined, { day: "numeric", month: "short", year, hour: clock, minute: clock });
}

/**
 * @param {number} seconds
 * @param {boolean} [withClock]
 */
function time(seconds, withClock) {
  const exact = new Date(seconds * 1000).toISOString();
  return make("time", { datetime: exact, title: exact }, when(seconds, withClock));
}

/** @param {string | undefined} text Someone else's, which must not reorder what stands around it. */
function theirs(text) {
  return text && make("bdi", {}, text);
}

/**
 * @param {any} value
 * @returns {string}
 */
function plain(value) {
  if (Array.isArray(value)) return value.map(plain).join(" ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 */
function button(label, onclick, kind = "button", subject = "") {
  return make(kind, { type: "button", onclick, "aria-label": subject ? `${label}: ${subject}` : false }, label);
}

/**
 * A button for what cannot be undone. It asks first.
 * @param {string} label
 * @param {string} subject
 * @param {string} text What will follow.
 * @param {() => Promise<unknown>} action
 */
function guarded(label, subject, text, action) {
  const onclick = async () => (await ask({ title: `${label} “${subject}”?`, text, yes: label })) && run(action);
  return button(label, onclick, "button.danger", subject);
}

/**
 * Fills `holder` with the first page, and gives a button for each further one.
 * @param {{path: string, query: Record<string, any>, member: string, cursor: string, ifEmpty: string}} source
 * @param {Element} frame
 * @param {(item: any) => Node} draw
 * @returns {Promise<Child[]>}
 */
async function paged({ path, query, member, cursor, ifEmpty }, frame, draw) {
  const holder = frame.querySelector("tbody") || frame;
  const more = button("Show more", () => run(load), "button.more");
  let next = "";
  async function load() {
    const page = await api("GET", path, { ...query, limit: PAGE_SIZE, [cursor]: next });
    holder.append(...page[member].map(draw));
    next = page.next;
    more.hidden = !next;
  }
  await load();
  return holder.children.length ? [frame, more] : [make("p.empty", {}, ifEmpty)];
}

/**
 * @param {string} kind
 * @param {string[]} columns The columns after the second are left out on a phone.
 */
function table(kind, columns) {
  const cells = columns.map((name, index) => make(index > 1 ? "th.roomy" : "th", { scope: "col" }, name));
  return make(kind, {}, make("thead", {}, make("tr", {}, ...cells)), make("tbody"));
}

/** @param {Child[][]} cells */
function tableRow(cells) {
  return make("tr", {}, ...cells.map((content, index) => make(index > 1 ? "td.roomy" : "td", {}, ...content)));
}

/**
 * @param {string} icon
 * @param {Child[]} name
 * @param {unknown[]} notes
 * @param {Child} action
 * @param {Record<string, any>} [details]
 */
function item(icon, name, notes, action, details) {
  const badge = make("span.badge", {}, make("svg:svg", { "aria-hidden": "true" }, make("svg:use", { href: `#icon-${icon}` })));
  const about = make("div.about", {}, make("strong", {}, ...name), make("span", {}, notes.filter(Boolean).join(" · ")));
  const entries = Object.entries(details || {}).map(([key, value]) => [words(key).replace(/\b(id|aaguid|aaid|os)\b/gi, (name) => name.toUpperCase()), value === undefined ? [] : [].concat(value).map(plain)]);
  const more = details && make("details", {}, make("summary", {}, "Details"), facts(Object.fromEntries(entries)));
  return make("li", {}, badge, about, make("div.actions", {}, action), more);
}

/**
 * @param {Node[]} items
 * @param {string} ifEmpty
 */
function list(items, ifEmpty) {
  return items.length ? make("ul.rows", {}, ...items) : make("p.empty", {}, ifEmpty);
}

/** @param {any} user */
function marks(user) {
  return [user.admin && make("span.pill", {}, "Admin"), user.disabled && make("span.pill.bad", {}, "Disabled")];
}

/**
 * @param {string} id
 * @param {URLSearchParams} query
 */
export async function users(id, query) {
  if (id) return userPage(id);
  const [search, admin] = [query.get("search") || "", query.get("admin") || ""];
  const field = make("input", { id: "search", type: "search", value: search, "aria-label": "Find users", placeholder: "Username, e-mail or ID" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    setParameter("search", field.value);
  };
  const roles = menu("Role", "admin", admin, [["", "Everyone"], ["1", "Admins"]]);
  const rows = await paged(
    { path: "/users", query: { search, admin }, member: "users", cursor: "after", ifEmpty: "No user matches. Type the start of a username, or a whole e-mail address or ID." },
    table("table", ["Username", "Name", "E-mail", "Added"]),
    (user) => tableRow([[make("a", { href: `#/users/${user.id}` }, theirs(user.username)), ...marks(user)], [theirs(user.display_name)], [theirs(user.email)], [time(user.created_at)]]),
  );
  return [heading("Users", "", button("Add a user", addUser, "button.primary")), card("", make("form.search", { role: "search", onsubmit }, field, make("button", {}, "Find"), roles), ...rows)];
}

async function addUser() {
  const labels = { username: "Username", display_name: "Name (optional)", email: "E-mail address (optional)" };
  const fields = Object.keys(labels).map((id) => make("input", { id, required: id === "username", type: id === "email" ? "email" : "text", autocomplete: "off" }));
  const body = Object.values(labels).flatMap((label, index) => [make("label", { for: fields[index].id }, label), fields[index]]);
  if (!(await ask({ title: "Add a user", text: "You can then invite them to create a passkey.", yes: "Add", body }))) return;
  run(async () => {
    const user = await change("POST", "/users", Object.fromEntries(fields.filter((field) => field.value).map((field) => [field.id, field.value])));
    await conclude("The user was added.", `#/users/${user.id}`);
  });
}

/** @param {string} id */
async function userPage(id) {
  const path = `/users/${id}`;
  const [user, { credentials }, { grants }, owned, events] = await Promise.all([
    api("GET", path),
    api("GET", `${path}/credentials`),
    api("GET", `${path}/grants`),
    deviceList(id),
    history({ user_id: id }),
  ]);
  const title = make("span", {}, theirs(user.display_name || user.username), ...marks(user));
  const profile = facts({
    Username: theirs(user.username),
    "E-mail": theirs(user.email),
    ID: [user.id],
    "External ID": user.external_id && [user.external_id],
    Added: `${when(user.created_at)}, by ${ORIGINS.get(user.origin) || user.origin}`,
  });
  return [
    make("a.back", { href: "#/users" }, "‹ All users"),
    heading(title, "", ...userActions(user, path)),
    card("", profile),
    card("Credentials", list(credentials.map((/** @type {any} */ each) => credentialItem(each, path, credentials.length === 1)), "None yet. Invite the user to create one.")),
    make("div.pair", {}, card("Devices", ...owned), card("Signed-in apps", list(grants.map((/** @type {any} */ each) => grantItem(each, path)), "No app is signed in."))),
    card("History", ...events),
  ];
}

/**
 * @param {any} user
 * @param {string} path
 */
function userActions(user, path) {
  const set = (/** @type {object} */ values, /** @type {string} */ news) => () => change("PATCH", path, values).then(() => conclude(news));
  const invitations = user.disabled ? [] : [button("Invite", () => invite(user, path, false), "button.primary"), button("Invite with a code", () => invite(user, path, true))];
  const common = [...invitations, button("Export", () => run(() => download(user, path)))];
  if (user.id === element("console").dataset.admin) return common;
  const promote = async () => {
    const question = { title: `Make “${user.username}” an admin?`, text: "An admin can see, change and take over every account.", yes: "Make admin" };
    if (await ask(question)) run(set({ admin: true }, "The user is an admin now."));
  };
  return [
    ...common,
    user.admin ? button("Remove admin role", () => run(set({ admin: false }, "The user is no admin now."))) : button("Make admin", promote),
    user.disabled
      ? button("Enable", () => run(set({ disabled: false }, "The user can sign in again.")))
      : guarded("Disable", user.username, "They will be signed out everywhere, and cannot sign in until you enable them.", set({ disabled: true }, "The user was disabled.")),
    guarded("Delete", user.username, "Their credentials and sign-ins go too. This cannot be undone.", () => change("DELETE", path).then(() => conclude("The user was deleted.", "#/users"))),
  ];
}

/**
 * @param {any} user
 * @param {string} path
 * @param {boolean} withCode
 */
async function invite(user, path, withCode) {
  /** @type {any} */
  let invitation;
  await run(async () => {
    invitation = await change("POST", `${path}/invitations`, { qr: true, with_code: withCode });
    await conclude("");
  });
  if (!invitation) return;
  const link = make("input", { id: "link", readonly: "", value: invitation.link, "aria-label": "The link", onfocus: () => link.select() });
  const copy = button("Copy the link", () => navigator.clipboard.writeText(invitation.link).then(() => (copy.textContent = "Copied"), () => link.focus()));
  const cancelAll = () => {
    element("question-no").click();
    run(() => change("DELETE", `${path}/invitations`).then(() => conclude("The user's unused invitations were cancelled.")));
  };
  const withdraw = button("Cancel unused invitations", cancelAll, "button.danger");
  const code = withCode ? [make("p", {}, "Give them this code in another way than the link, such as by phone."), make("p.code", { id: "code" }, invitation.code)] : [];
  const text = `Whoever opens this${withCode ? " and has the code" : ""} can add a passkey to the account. It works once, until ${when(invitation.expires_at, true)}.`;
  // The code is never shown again, so it comes first, where a short window cannot hide it.
  await ask({ title: `Invite “${user.username}”`, text, yes: "Done", no: "", body: [...code, qrCode(invitation.qr), link, copy, withdraw] });
}

/**
 * @param {any} user
 * @param {string} path
 */
async function download(user, path) {
  const data = await api("GET", `${path}/export`);
  while (data.history_next) {
    const page = await api("GET", "/audit", { user_id: user.id, before: data.history_next, limit: 1000 });
    data.history.push(...page.records);
    data.history_next = page.next;
  }
  const href = URL.createObjectURL(new Blob([JSON.stringify(data, null, 2)], { type: "application/json" }));
  make("a", { href, download: `user-${user.id}.json` }).click();
  URL.revokeObjectURL(href);
  await conclude("The user's data was downloaded.");
}

/**
 * @param {any} credential
 * @param {string} path
 * @param {boolean} isLast
 */
function credentialItem(credential, path, isLast) {
  const { id, name, kind, details } = credential;
  const notes = [
    credential.model,
    credential.synced ? "Synced" : "On one device",
    `Attestation: ${details.attestation || "none"}`,
    `Added ${when(credential.created_at)}`,
    credential.last_used_at ? `Last used ${when(credential.last_used_at)}` : "Never used",
  ];
  const text = `Whatever was signed in with it will be signed out.${isLast ? " It is the user's last credential, so they will need an invitation or a recovery code." : ""}`;
  const revoke = guarded("Revoke", name, text, () => change("DELETE", `${path}/credentials/${encodeURIComponent(id)}`).then(() => conclude("The credential was revoked.")));
  return item(kind === "uaf" ? "phone" : "key", [theirs(name)], notes, revoke, { id, kind, sign_count: credential.sign_count, ...details });
}

/**
 * @param {any} grant
 * @param {string} path
 */
function grantItem(grant, path) {
  const end = () => run(() => change("DELETE", `${path}/grants/${encodeURIComponent(grant.id)}`).then(() => conclude("The app was signed out.")));
  return item("app", [theirs(grant.client_name)], [`Last active ${when(grant.last_used_at)}`], button("Sign out", end, "button", grant.client_name), { scope: grant.scope, client_id: grant.client_id });
}

/**
 * Every device, or one user's. On a user's page, revoking leaves a shared device to its other users.
 * @param {string} [userID]
 */
function deviceList(userID) {
  const source = { path: "/devices", query: { user_id: userID }, member: "devices", cursor: "after", ifEmpty: "No app has registered a device." };
  return paged(source, make("ul.rows"), (device) => {
    const { id, platform, attestation, user_ids: owners = [] } = device;
    const name = device.name || `${platformName(platform)} device`;
    const text = `The credentials and sign-ins that are bound to it end, ${userID ? "for this user" : "for everyone and for good"}. Synced passkeys keep working.`;
    const path = `/devices/${encodeURIComponent(id)}${userID ? `?user_id=${userID}` : ""}`;
    const revoke = guarded("Revoke", name, text, () => change("DELETE", path).then(() => conclude("The device was revoked.")));
    const notes = [platformName(platform), `Attestation: ${attestation || "none"}`, `Last seen ${when(device.last_seen_at)}`];
    const details = { id, reported_id: device.reported_id, client_id: device.client_id, added: when(device.created_at), ...device.details };
    const row = item("phone", [theirs(name), device.revoked_at && make("span.pill.bad", {}, "Revoked")], notes, !device.revoked_at && revoke, details);
    const links = owners.map((/** @type {string} */ owner, /** @type {number} */ index) => make("a.button", { href: `#/users/${owner}` }, owners.length > 1 ? `User ${index + 1}` : "See user"));
    if (!userID) row.querySelector(".actions").prepend(...links);
    return row;
  });
}

export async function devices() {
  return [heading("Devices", "The phones that apps have registered."), card("", ...(await deviceList()))];
}

/** @param {{user_id?: string, event?: string}} query */
function history(query) {
  const columns = ["When", "Event", ...(query.user_id ? [] : ["User"]), "Client", "Address"];
  return paged({ path: "/audit", query, member: "records", cursor: "before", ifEmpty: "Nothing has been recorded." }, table("table.history", columns), (record) => {
    const { admin_username: admin, ...details } = record.details;
    const shown = Object.entries(details).filter(([key]) => !key.endsWith("_id"));
    const notes = shown.map(([key, value]) => `${key.replace(/_/g, " ")}: ${key.endsWith("_at") ? when(Number(value), true) : plain(value)}`);
    const name = make(/failed|refused/.test(record.event) ? "span.failure" : "span", {}, EVENTS.get(record.event) || words(record.event));
    const user = () => (record.username ? make("a", { href: `#/users/${record.user_id}` }, theirs(record.username)) : record.user_id && "Deleted");
    const event = [name, admin && " by ", theirs(admin), make("small", { title: plain(record.details) }, notes.join(" · ")), !query.user_id && make("small.narrow", {}, user())];
    return tableRow([[time(record.time, true)], event, ...(query.user_id ? [] : [[user()]]), [record.client_id], [record.address]]);
  });
}

/**
 * @param {string} _
 * @param {URLSearchParams} query
 */
export async function activity(_, query) {
  const event = query.get("event") || "";
  return [heading("Activity", "The audit trail, newest first.", menu("Event", "event", event, [["", "All events"], ...EVENTS])), card("", ...(await history({ event })))];
}
