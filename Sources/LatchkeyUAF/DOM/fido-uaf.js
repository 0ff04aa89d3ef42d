// Defines navigator.fido.uaf, the DOM API of FIDO UAF, over a web view's message handler.
// It runs in the page's world, so it decides nothing: the host knows the origin, and enforces every rule.
(function () {
  "use strict";

  const NO_ERROR = 0x00;
  const WAIT_USER_ACTION = 0x01;
  const INSECURE_TRANSPORT = 0x02;
  const PROTOCOL_ERROR = 0x06;
  const UNKNOWN = 0xff;

  /** @typedef {{id: string, errorCode: number, discoveryData?: string, message?: string}} Answer */
  /** @typedef {(code: number) => void} ErrorCallback */

  const page = /** @type {any} */ (window);
  if (page.navigator.fido && page.navigator.fido.uaf) return;

  /** @type {Map<string, (answer: Answer) => void>} */
  const waiting = new Map();

  /** @param {unknown[]} callbacks */
  function requireFunctions(...callbacks) {
    if (callbacks.some((callback) => typeof callback !== "function")) {
      throw new TypeError("A callback of navigator.fido.uaf is not a function.");
    }
  }

  /**
   * @param {string} type
   * @param {{message?: unknown, responseCode?: unknown}} values
   * @param {(answer: Answer) => void} onSuccess
   * @param {ErrorCallback} onError
   */
  function call(type, values, onSuccess, onError) {
    /** @param {number} code */
    const failSoon = (code) => void Promise.resolve(code).then(onError);
    if (!window.isSecureContext) return failSoon(INSECURE_TRANSPORT);
    const host = (page.webkit && page.webkit.messageHandlers && page.webkit.messageHandlers.latchkeyUAF) ||
      page.latchkeyUAF;
    if (!host) return failSoon(UNKNOWN);

    // Random, so that an answer to an earlier document in this frame matches nothing.
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    let posted;
    try {
      posted = JSON.stringify({ id, type, message: JSON.stringify(values.message), responseCode: values.responseCode });
    } catch (error) {
      return failSoon(PROTOCOL_ERROR);
    }
    // The host would drop a call of this size unanswered.
    if (posted.length > 1 << 20) return failSoon(PROTOCOL_ERROR);
    waiting.set(id, (answer) => (answer.errorCode === NO_ERROR ? onSuccess(answer) : onError(answer.errorCode)));
    host.postMessage(posted);
  }

  const uaf = {
    /**
     * @param {(data: object) => void} completionCallback
     * @param {ErrorCallback} errorCallback
     */
    discover(completionCallback, errorCallback) {
      requireFunctions(completionCallback, errorCallback);
      call("DISCOVER", {}, (answer) => completionCallback(JSON.parse(String(answer.discoveryData))), errorCallback);
    },

    /**
     * @param {object} message
     * @param {ErrorCallback} callback
     */
    checkPolicy(message, callback) {
      requireFunctions(callback);
      call("CHECK_POLICY", { message }, () => callback(NO_ERROR), callback);
    },

    /**
     * @param {object} message
     * @param {(response: object) => void} completionCallback
     * @param {ErrorCallback} errorCallback
     */
    processUAFOperation(message, completionCallback, errorCallback) {
      requireFunctions(completionCallback, errorCallback);
      /** @param {Answer} answer */
      const complete = (answer) => completionCallback(JSON.parse(String(answer.message)));
      call("UAF_OPERATION", { message }, complete, errorCallback);
    },

    /**
     * @param {number} responseCode
     * @param {object} uafResponse
     */
    notifyUAFResult(responseCode, uafResponse) {
      const ignore = () => {};
      call("UAF_OPERATION_COMPLETION_STATUS", { message: uafResponse, responseCode }, ignore, ignore);
    },
  };

  Object.defineProperty(window, "__latchkeyUAFAnswer", {
    /** @param {string} text */
    value(text) {
      const answer = /** @type {Answer} */ (JSON.parse(text));
      const listener = waiting.get(answer.id);
      if (answer.errorCode !== WAIT_USER_ACTION) waiting.delete(answer.id);
      if (listener) listener(answer);
    },
  });
  Object.defineProperty(navigator, "fido", { value: Object.freeze({ uaf: Object.freeze(uaf) }), enumerable: true });
})();
