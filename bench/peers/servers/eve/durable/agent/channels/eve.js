export { default } from "../../../plain/agent/channels/eve.js";
