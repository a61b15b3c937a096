import { useLayoutEffect, useState } from "preact/hooks";

/** Kept in the address's fragment, so that the server needs no route for it and its logs never see it. */
export interface Route {
  agent?: string;
  session?: string;
  /** When absent, the session's chat is shown. */
  page?: "inbox" | "workspace" | "connections" | "operations";
  path?: string;
  /** On the Operations page: its tab, and the user and session that are open. */
  tab?: string;
  user?: string;
  open?: string;
}

export const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const hrefOf = (route: Route): string =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

export const navigate = (route: Route): void => location.assign(hrefOf(route));

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const read = () => setRoute(currentRoute());
    addEventListener("hashchange", read);
    return () => removeEventListener("hashchange", read);
  }, []);
  return route;
}
