import { describeChannel } from "../conformance.fixture.ts";
import { MAX_LENGTH, startDingTalk } from "./stand-in.fixture.ts";

describeChannel({ name: "DingTalk", start: startDingTalk, lacks: ["otherBots"], maxLength: MAX_LENGTH });
