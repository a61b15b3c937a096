import { defineSandbox } from "eve/sandbox";
import { HostSandbox } from "eve/sandbox/host";

// Named, so that the build does not look for Docker. No turn opens it.
export const environment = HostSandbox.environment();
export default defineSandbox(() => environment.open());
