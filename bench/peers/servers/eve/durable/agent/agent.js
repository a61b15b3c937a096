export { default } from "../../plain/agent/agent.js";
