// Text in files and in their names. The page leaves its decoding to the browser.

import { expect } from "@playwright/test";
import { test } from "./support/app";
import { Scratch } from "./support/large";

const TABLE = "slide_id,label\r\nÉté,bénin\r\n";
const utf16 = (): Buffer => Buffer.from(`\ufeff${TABLE}`, "utf16le");

const TABLES: Record<string, [table: Buffer | string, outcome: RegExp]> = {
  "UTF-8 with a mark": [`\ufeff${TABLE}`, /^bénin$/],
  "UTF-16": [utf16(), /^bénin$/],
  "big-endian UTF-16": [utf16().swap16(), /^bénin$/],
  "with its accents apart": [TABLE.replace("Été", "éTÉ".normalize("NFD")), /^bénin$/],
  "with a replacement character of its own": [`${TABLE}other,\ufffd\r\n`, /^bénin$/],
  "Latin-1": [Buffer.from(TABLE, "latin1"), /not in UTF-8/],
};

test("a table labels its slide in any Unicode form, and another encoding is named", async ({
  app,
}) => {
  const scratch = new Scratch();
  scratch.copy("slide/slide.npy", "Été.npy");
  scratch.copy("slide/model.safetensors", "model.safetensors");
  for (const [form, [table, outcome]] of Object.entries(TABLES)) {
    scratch.write("labels.csv", table);
    await app.visit("?engine=cpu");
    const { slides, errors } = await app.open(
      ["Été.npy", "model.safetensors", "labels.csv"],
      scratch.root,
    );
    expect(slides[0].label ?? errors[0].message, form).toMatch(outcome);
  }
  scratch.remove();
});
