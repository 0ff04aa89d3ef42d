// A second click would send the answer twice, and the browser would show the second, refused, reply.
let sentAt = -Infinity;

for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < 5000) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

export {};
