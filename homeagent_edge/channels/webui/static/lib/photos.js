import { t } from "./text.js";

const MAX_SIDE = 1280;

/** A small JPEG as a data URL. Drawing it anew also leaves out where and when it was taken. */
export async function shrink(file) {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(t("{name} cannot be read as a photo. Try a JPEG or PNG.", file));
  });
  const scale = Math.min(1, MAX_SIDE / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = "#fff"; // what is transparent would turn black
  pen.fillRect(0, 0, width, height);
  pen.drawImage(picture, 0, 0, width, height);
  picture.close();
  return canvas.toDataURL("image/jpeg", 0.85);
}
