// The size of the build and of every package that npm installs with it.
import { belayBytes } from "../peers/installed.mjs";

export default async function () {
  return [{ name: "Installed size, with all dependencies", value: belayBytes() / 1e6, unit: "MB", atMost: 75 }];
}
