// Pictures and annotations under and over the map.

import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { fixture } from "./support/cases";
import { Scratch } from "./support/large";
import { boxOf, inked, placer, ranking, type Slide } from "./support/map";
import { breast, lung, needReference, onRealSlides, otherLung } from "./support/real";

/** Checks that the picture has its corner and its scale where it should. */
async function expectPlaced(app: App, slide: Slide, scale: number, [x, y] = [0, 0]): Promise<void> {
  const [place, picture] = [await placer(app, slide), app.map.locator("img.tissue")];
  const [box, width] = [
    await boxOf(picture),
    await picture.evaluate((image: HTMLImageElement) => image.naturalWidth),
  ];
  const expected = [...place(x, y), place(x + scale * width, y)[0]];
  [box.x, box.y, box.x + box.width].forEach((at, i) =>
    expect(Math.abs(at - expected[i])).toBeLessThan(1.5),
  );
}

for (const real of [lung, otherLung, breast]) {
  test(`the picture of ${real.name} finds its scale, and gives thumbnails`, async ({
    app,
    page,
  }) => {
    needReference();
    await app.visit("?engine=cpu");
    const slide = await real.open(app);
    await expectPlaced(app, slide, real.picture.scale);

    const thumbnail = page.locator(".tile .thumbnail").first();
    const [frame, image] = [await boxOf(thumbnail), await boxOf(thumbnail.locator("img"))];
    const corner = [frame.x - image.x, frame.y - image.y].map(
      (at) => (at / frame.width) * (slide.patch_size ?? 0),
    );
    corner.forEach((at, axis) =>
      expect(at).toBeCloseTo(slide.coords?.[ranking(slide.scores[0])[0]][axis] ?? NaN, -1),
    );
  });
}

test("a picture can come first, be placed by hand, and is doubted when it does not fit", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
  await app.open([["../inspection/slide.png", "slide_thumbnail.png"]]);
  const [slide] = (await app.run(fixture("npy/labelled"))).slides;
  await expectPlaced(app, slide, 16);

  await app.display();
  await app.enter("Downsampled by", "20");
  await app.enter("Left edge", "-300");
  await expectPlaced(app, slide, 20, [-300, 0]);
  await page.getByRole("button", { name: "Align again" }).click();
  await expectPlaced(app, slide, 16);

  await page.getByLabel("Swap x and y").check();
  await expect(page.locator(".viewer .caution")).toContainText("may not line up");
  await page.getByText("Export", { exact: true }).focus();
  await page.keyboard.press("j");
  const [x, y] = slide.coords?.[ranking(slide.scores[0])[0]] ?? [];
  await expect(app.patch).toContainText(`${y}, ${x} px`);
});

test("a broken picture or annotation file is named, and the slide still shows", async ({ app }) => {
  const scratch = new Scratch();
  scratch.write("slide.png", Buffer.from("\x89PNG and no more", "latin1"));
  scratch.write("slide.geojson", '{"type": "FeatureCollection", "features": [{');
  await app.visit("?engine=cpu");
  await app.run(fixture("npy/labelled"));
  await app.open(["slide.png", "slide.geojson"], scratch.root);
  await expect(app.alert).toContainText(/slide\.geojson.*cut short.*slide\.png.*cut short/s);
  await expect(app.map).toBeVisible();
  scratch.remove();
});

onRealSlides("the scale bar is as long as it says, once microns are known", async (app, slide) => {
  const bar = app.map.locator(".scale-bar");
  await expect(bar).toBeHidden();
  await app.display();
  await app.enter("µm per pixel", "0.5");
  const place = await placer(app, slide);
  const pixels = parseFloat(await bar.innerText()) / 0.5;
  await expect(bar).toContainText("µm");
  expect((await boxOf(bar.locator("i"))).width).toBeCloseTo(
    place(pixels, 0)[0] - place(0, 0)[0],
    0,
  );
});

for (const format of ["geojson", "xml"]) {
  onRealSlides(
    `annotations as ${format} are drawn, and label the patches`,
    async (app, slide, real) => {
      const [coords, side] = [slide.coords ?? [], slide.patch_size ?? 0];
      const top = ranking(slide.scores[0])[0];
      const [x, y] = coords[top];
      // A synthetic outline around the top patch.
      const ring = [
        [x, y],
        [x + side, y],
        [x + side, y + side],
        [x, y + side],
        [x, y],
      ];
      const vertices = ring
        .map(([x, y], order) => `<Coordinate Order="${order}" X="${x}" Y="${y}"/>`)
        .join("");
      const texts: Record<string, string> = {
        geojson: JSON.stringify({
          type: "Feature",
          geometry: { type: "Polygon", coordinates: [ring] },
          properties: { classification: "Tumor" },
        }),
        xml: `<ASAP_Annotations><Annotation Type="Polygon" PartOfGroup="_0"><Coordinates>${vertices}</Coordinates></Annotation></ASAP_Annotations>`,
      };
      const scratch = new Scratch();
      scratch.write(`${real.name}.${format}`, texts[format]);
      await app.open([`${real.name}.${format}`], scratch.root);

      await expect(app.page.locator(".outline-key")).toContainText("Tumor");
      await expect(app.page.locator(".legend").first()).toContainText(/Not annotated\s*Tumor/);
      expect(await inked(app.map, "annotations")).toBeGreaterThan(50);
      await app.page.keyboard.press("j");
      await expect(app.patch).toContainText(/Ground truth\s*Tumor/);
      await app.page.keyboard.press("j");
      await expect(app.patch).toContainText(/Ground truth\s*Not annotated/);
      await app.page.keyboard.press("a");
      await expect.poll(() => inked(app.map, "annotations")).toBe(0);
      scratch.remove();
    },
  );
}
