export { default, environment } from "../../plain/agent/sandbox.js";
