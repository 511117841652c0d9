// The report's options, and its download.

import { element } from "./dom.js";

export function offerReport(viewer) {
  const { find, data } = viewer;
  find("#report").hidden = !data.report;
  find("#download").onclick = () => download(viewer);
  // By exam, since a code that was typed for one patient must not be printed for the next.
  const [code, key] = [find("#study-code"), `lynx-ecg study code ${data.exam}`];
  code.value = sessionStorage.getItem(key) ?? data.study_code ?? "";
  code.oninput = () => sessionStorage.setItem(key, code.value);
}

async function download(viewer) {
  const { find, settings, marks } = viewer;
  const button = find("#download");
  const text = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Auditing…" });
  try {
    const response = await viewer.ask("report", {
      settings,
      calipers: marks.calipers,
      pins: marks.pins,
      corrections: marks.corrections,
      paper: find("#paper").value,
      full: find("#full").checked,
      study_code: find("#study-code").value,
      file_name: find("#file-name").checked,
    });
    const name = decodeURIComponent(response.headers.get("X-File-Name"));
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    viewer.say(`No report was made. ${error.message}`);
  }
  Object.assign(button, { disabled: false, textContent: text });
}
