/** NiiVue and Cornerstone3D, each showing only the axial slice with two outlined masks. */
import * as cornerstone from "@cornerstonejs/core";
import * as tools from "@cornerstonejs/tools";
import { Niivue, SLICE_TYPE } from "@niivue/niivue";

const main = document.querySelector("main");
const NIFTI_HEADER_BYTES = 352;

async function niivue({ shape }) {
  const canvas = main.appendChild(document.createElement("canvas"));
  const view = new Niivue({ sliceType: SLICE_TYPE.AXIAL, isAntiAlias: false });
  await view.attachToCanvas(canvas, false);
  await view.loadVolumes([
    { url: "/files/image.nii.gz", cal_min: -160, cal_max: 240 },
    { url: "/files/0.nii.gz", colormap: "blue" },
    { url: "/files/1.nii.gz", colormap: "red" },
  ]);
  view.overlayOutlineWidth = 1;
  view.overlayAlphaShader = 0;
  view.updateGLVolume();
  return {
    slice(k) {
      view.scene.crosshairPos[2] = (k + 0.5) / shape[2];
      view.drawScene();
    },
    window(width) {
      Object.assign(view.volumes[0], { cal_min: 40 - width / 2, cal_max: 40 + width / 2 });
      view.refreshLayers(view.volumes[0], 0);
      view.drawScene();
    },
  };
}

async function voxels(name, Type) {
  const { body } = await fetch(`/files/${name}.nii.gz`);
  const file = await new Response(body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  return new Type(file.slice(NIFTI_HEADER_BYTES));
}

/** A stack viewport, which is Cornerstone3D's way to show slices without a 3D texture. */
async function cornerstone3d({ shape, spacing }) {
  await cornerstone.init();
  await tools.init();
  cornerstone.metaData.addProvider((type) =>
    type === "generalSeriesModule" ? { modality: "CT" } : undefined,
  );
  const scan = await voxels("image", Int16Array);
  const size = shape[0] * shape[1];
  const imageIds = Array.from({ length: shape[2] }, (_, k) => `local:${k}`);
  imageIds.forEach((imageId, k) =>
    cornerstone.imageLoader.createAndCacheLocalImage(imageId, {
      scalarData: scan.slice(k * size, (k + 1) * size),
      dimensions: shape.slice(0, 2),
      spacing: spacing.slice(0, 2),
      origin: [0, 0, k * spacing[2]],
      frameOfReferenceUID: "1",
      targetBuffer: { type: "Int16Array" },
    }),
  );
  const engine = new cornerstone.RenderingEngine("engine");
  engine.enableElement({ viewportId: "axial", type: "stack", element: main });
  const view = engine.getViewport("axial");
  tools.ToolGroupManager.createToolGroup("tools").addViewport("axial", "engine");
  await view.setStack(imageIds, shape[2] >> 1);
  for (const name of ["0", "1"]) await addLabelmap(name, imageIds, shape);
  const window = (width) => {
    view.setProperties({
      invert: false,
      voiRange: { lower: 40 - width / 2, upper: 40 + width / 2 },
    });
    view.render();
  };
  window(400);
  return { slice: (k) => view.setImageIdIndex(k), window };
}

async function addLabelmap(segmentationId, imageIds, [columns, rows]) {
  const mask = await voxels(segmentationId, Uint8Array);
  const images = cornerstone.imageLoader.createAndCacheDerivedLabelmapImages(imageIds);
  const size = columns * rows;
  images.forEach((image, k) => image.getPixelData().set(mask.subarray(k * size, (k + 1) * size)));
  const data = { imageIds: images.map(({ imageId }) => imageId) };
  const { segmentation } = tools;
  segmentation.addSegmentations([{ segmentationId, representation: { type: "Labelmap", data } }]);
  segmentation.config.style.setStyle(
    { type: "Labelmap", segmentationId },
    { renderFill: false, renderFillInactive: false, outlineWidthInactive: 2 },
  );
  await segmentation.addLabelmapRepresentationToViewport("axial", [{ segmentationId }]);
}

window.peers = { NiiVue: niivue, Cornerstone3D: cornerstone3d };
