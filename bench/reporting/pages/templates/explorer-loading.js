// A page that was opened from disk may not fetch files, but it may run scripts. Each script calls `receive`.
const SETTINGS = document.querySelector("main").dataset, KEPT_FILES = 12;
const loaded = new Map(), awaited = new Map();

function receive(name, encoded) {
  const text = atob(encoded), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  awaited.get(name)(new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
}

function load(name) {
  const content = loaded.get(name) ?? new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: `${SETTINGS.folder}/${name}.js` });
    awaited.set(name, resolve);
    script.onload = () => script.remove();
    script.onerror = () => {
      loaded.delete(name);
      reject(new Error(`A file of ${SETTINGS.folder} is missing. Keep that folder beside this page, or reload if the report has been written again.`));
    };
    document.head.append(script);
  });
  // A map keeps its order, so the first entry is the one that was used longest ago.
  loaded.delete(name);
  loaded.set(name, content);
  if (loaded.size > KEPT_FILES) loaded.delete(loaded.keys().next().value);
  return content;
}
