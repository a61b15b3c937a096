const PATHS = {
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3.5 8.5l3 3 6-7",
  chevron: "M6 4l4 4-4 4",
  up: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  down: "M8 3v10M3.5 8.5L8 13l4.5-4.5",
  stop: "M4.5 4.5h7v7h-7z",
  play: "M5 3.5v9L12.5 8z",
  menu: "M2.5 4.5h11M2.5 8h11M2.5 11.5h11",
  dots: "M3 8a.5.5 0 1 0 0-.01M7.5 8a.5.5 0 1 0 0-.01M12 8a.5.5 0 1 0 0-.01",
  search: "M2.5 7a4.5 4.5 0 1 0 0-.01M10.4 10.4l3.1 3.1",
  inbox: "M2 9l1.8-5.5h8.4L14 9v3.5H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  folder: "M2 3.5h4L7.5 5H14v7.5H2z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  chart: "M3.5 13V8.5M8 13V3M12.5 13V6",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  fork: "M4.5 2.5v11M11.5 2.5v2c0 3.5-7 2-7 6",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  shrink: "M2.5 8h11M8 1.5v4M6 3.5l2 2 2-2M8 14.5v-4M6 12.5l2-2 2 2",
  list: "M6 4h7.5M6 8h7.5M6 12h7.5M2.75 4v.01M2.75 8v.01M2.75 12v.01",
  sun: "M5.25 8a2.75 2.75 0 1 0 0-.01M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  moon: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5 5 0 0 0 7 7z",
  exit: "M6.5 2.5H3v11h3.5M7 8h6.5M11 5.5L13.5 8 11 10.5",
  alert: "M2 8a6 6 0 1 0 0-.01M8 5v3.5M8 11v.01",
  pause: "M6 4v8M10 4v8",
  circle: "M3.5 8a4.5 4.5 0 1 0 0-.01",
  spinner: "M8 3a5 5 0 1 1-5 5",
  pen: "M3 13l.6-3L11 2.6 13.4 5 6 12.4z",
  key: "M2.5 10.5a3 3 0 1 0 0-.01M7.7 8.3l5.8-5.8M11 5l2 2",
  again: "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3H9",
  good: "M5 7.5l2.5-5c1.5 0 2 1.2 1.3 4h4.7l-1.3 7H5zM5 7.5H2.5v6H5",
  bad: "M5 8.5l2.5 5c1.5 0 2-1.2 1.3-4h4.7l-1.3-7H5zM5 8.5H2.5v-6H5",
  bookmark: "M4 2.5h8v11L8 10.5l-4 3z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export const Logo = () => <img class="logo" src="./icon.svg" alt="" />;
