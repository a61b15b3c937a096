import { describeChannel } from "../conformance.fixture.ts";
import { MAX_CARD_BYTES } from "./api.fixture.ts";
import { startFeishu } from "./stand-in.fixture.ts";

for (const mode of ["webhook", "long connection"] as const) {
  describeChannel({ name: `Feishu by ${mode}`, start: () => startFeishu(mode), maxLength: MAX_CARD_BYTES });
}
