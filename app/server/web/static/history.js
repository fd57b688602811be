// What Back shows. No page is kept, since its samples may have been erased: each is asked for again.
// So is a report that was never stored, from the files that this tab keeps for it.
"use strict";

// A browser may hold even an uncacheable page in memory.
addEventListener("pagehide", ({ persisted }) => { if (persisted) document.body.replaceChildren(); });
addEventListener("pageshow", ({ persisted }) => { if (persisted) location.reload(); });

// Forms with their files, encrypted under keys that end with the tab. Browsers allow this on localhost and over TLS.
const kept = (() => {
  const CACHE = "cnskb", MOST_FORMS = 8, MOST_BYTES = 2 ** 28;
  const CIPHER = { name: "AES-GCM", iv: new Uint8Array(12) }; // Each key encrypts only once.
  const keyOf = (secret) => crypto.subtle.importKey("raw", new Uint8Array(secret), CIPHER, false, ["encrypt", "decrypt"]);

  async function put(id, form) {
    const plain = new Response(form), secret = [...crypto.getRandomValues(new Uint8Array(32))];
    const cache = await caches.open(CACHE);
    for (const old of (await cache.keys()).slice(0, 1 - MOST_FORMS)) await cache.delete(old);
    await cache.put(id, new Response(await crypto.subtle.encrypt(CIPHER, await keyOf(secret), await plain.arrayBuffer())));
    sessionStorage.setItem(id, JSON.stringify({ secret, type: plain.headers.get("Content-Type") }));
  }

  async function get(id) {
    const { secret, type } = JSON.parse(sessionStorage.getItem(id)), stored = await caches.match(id);
    const plain = await crypto.subtle.decrypt(CIPHER, await keyOf(secret), await stored.arrayBuffer());
    return new Response(plain, { headers: { "Content-Type": type } }).formData();
  }

  // A browser may refuse its storage, or empty it, at any time. So `put` says whether it worked, and `get` may give nothing.
  return {
    put: async (id, form) => [...form.values()].reduce((sum, { size = 0 }) => sum + size, 0) < MOST_BYTES
      && put(id, form).then(() => true, () => false),
    get: (id) => get(id).catch(() => undefined),
    forget: (id) => sessionStorage.removeItem(id),
    forgetAll: async () => window.caches?.delete(CACHE).catch(() => undefined),
  };
})();
