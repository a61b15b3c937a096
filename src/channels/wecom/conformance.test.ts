import { describeChannel } from "../conformance.fixture.ts";
import { MAX_LENGTH, startWeCom } from "./stand-in.fixture.ts";

describeChannel({ name: "WeCom", start: startWeCom, lacks: ["acknowledgements", "otherBots"], maxLength: MAX_LENGTH });
