import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { FileEntry, RemoteAgent, RemoteFiles } from "../../../src/client/index.ts";
import { hrefOf, type Route } from "../shell/route.ts";
import { bytes } from "../ui/format.ts";
import { useLoad } from "../ui/hooks.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { Collapsible, Placeholder } from "../ui/parts.tsx";
import { Editor } from "./editor.tsx";
import { Viewer } from "./viewer.tsx";

const isEditable = (path: string) => /^(MEMORY\.md|AGENTS\.md|memory\/[^/]+\.md)$/i.test(path);
const foldersFirst = (a: FileEntry, b: FileEntry) => a.kind.localeCompare(b.kind) || a.path.localeCompare(b.path);

function FileLink(props: {
  route: Route;
  path: string;
  icon: IconName;
  label: string;
  size?: number;
  current: boolean;
}) {
  const { route, path, icon, label, size, current } = props;
  return (
    <a class="nav" href={hrefOf({ ...route, path })} aria-current={current ? "page" : undefined}>
      <Icon name={icon} />
      <span class="gist">{label}</span>
      {size !== undefined && <small>{bytes(size)}</small>}
    </a>
  );
}

function Folder({ files, folder, route, saves }: { files: RemoteFiles; folder: string; route: Route; saves: number }) {
  const list = useLoad(() => files.list(folder), [folder, saves]);
  if (!list.value) return <Placeholder {...list} />;
  // The two files that have a place of their own above are not listed twice.
  const entries = list.value.filter(({ path }) => !/^(MEMORY|AGENTS)\.md$/i.test(path)).sort(foldersFirst);
  if (!entries.length) return <p class="hint">{t("emptyFolder")}</p>;
  return entries.map(({ path, kind, size }) => {
    const label = path.split("/").at(-1)!;
    if (kind === "file")
      return <FileLink key={path} icon="file" current={path === route.path} {...{ route, path, label, size }} />;
    const summary = (
      <>
        <Icon name="folder" />
        <span class="gist">{label}</span>
      </>
    );
    return (
      <Collapsible key={path} class="branch" summary={summary} open={route.path?.startsWith(`${path}/`) || undefined}>
        <Folder {...{ files, route, saves }} folder={path} />
      </Collapsible>
    );
  });
}

interface Props {
  agent: RemoteAgent;
  route: Route;
  /** The session's name, if each session has a room of its own. */
  room: string | undefined;
  menu: ComponentChildren;
}

export function Workspace({ agent, route, room, menu }: Props) {
  const [saves, setSaves] = useState(0);
  const path = route.path ?? "MEMORY.md";
  const files = agent.files({ sessionId: route.session });
  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{t("workspace")}</h1>
        {room && <span class="gist hint">{t("roomOf", room)}</span>}
      </header>
      <div class="split room">
        <nav class="tree" aria-label={t("files")}>
          <FileLink route={route} path="MEMORY.md" icon="bookmark" label={t("memory")} current={path === "MEMORY.md"} />
          <FileLink
            route={route}
            path="AGENTS.md"
            icon="pen"
            label={t("instructions")}
            current={path === "AGENTS.md"}
          />
          <p class="caption">{t("files")}</p>
          <Folder {...{ files, route, saves }} folder="" />
        </nav>
        {isEditable(path) ? (
          <Editor
            key={path}
            files={agent.files({ sessionId: route.session, layer: "own" })}
            path={path}
            draftId={`edit ${JSON.stringify([agent.name, room && route.session, path])}`}
            onSaved={() => setSaves(saves + 1)}
          />
        ) : (
          <Viewer key={path} files={files} path={path} />
        )}
      </div>
    </main>
  );
}
