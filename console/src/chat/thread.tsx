import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { ErrorMessage, IconButton } from "../ui/parts.tsx";

interface Props {
  children: ComponentChildren;
  /** Present while the log has earlier entries to load. */
  loadEarlier?(): Promise<void>;
  /** Changes when the reader sends something, which scrolls to the end. */
  sent: number;
}

const isAtEnd = ({ scrollHeight, scrollTop, clientHeight }: Element) => scrollHeight - scrollTop - clientHeight < 8;

/**
 * Scrolls to the end as content grows, unless the reader has scrolled up. Keeps its place when content is added above.
 */
export function Thread({ children, loadEarlier, sent }: Props) {
  const scroller = useRef<HTMLElement>(null);
  const place = useRef({ pinned: true, top: 0, fromEnd: 0, holdUntil: 0 });
  const [away, setAway] = useState(false);
  const earlier = useAction();

  function pin(pinned: boolean) {
    place.current.pinned = pinned;
    setAway(!pinned);
  }

  function settle() {
    const { pinned, fromEnd, holdUntil } = place.current;
    const element = scroller.current;
    // A frame or a resize may come after the thread has left the page.
    if (!element) return;
    if (pinned) element.scrollTop = element.scrollHeight;
    else if (performance.now() < holdUntil) element.scrollTop = element.scrollHeight - fromEnd;
    place.current.top = element.scrollTop;
  }

  function toEnd() {
    pin(true);
    settle();
  }

  const goBack = () =>
    earlier.run(async () => {
      const element = scroller.current!;
      pin(false);
      await loadEarlier?.();
      Object.assign(place.current, { fromEnd: element.scrollHeight - element.scrollTop, holdUntil: Infinity });
      // They are drawn in the next frame.
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
      settle();
      place.current.holdUntil = 0;
    });

  function onScroll() {
    if (!scroller.current) return;
    const { scrollTop } = scroller.current;
    const rose = scrollTop < place.current.top;
    place.current.top = scrollTop;
    if (isAtEnd(scroller.current)) pin(true);
    else if (rose) pin(false);
    if (rose && scrollTop < 400 && loadEarlier && !earlier.busy && !earlier.error) goBack();
  }

  useLayoutEffect(() => {
    const element = scroller.current!;
    const observer = new ResizeObserver(settle);
    for (const each of [element, element.firstElementChild!]) observer.observe(each);
    // A card that the reader opens should not slide away from under the pointer.
    let timer: number | undefined;
    function onClick({ target }: Event) {
      if (!(target as Element).closest('[aria-expanded="false"]')) return;
      place.current.pinned = false;
      clearTimeout(timer);
      timer = window.setTimeout(() => pin(isAtEnd(element)), 500);
    }
    element.addEventListener("click", onClick, true);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, []);
  useLayoutEffect(toEnd, [sent]);

  return (
    <div class="thread">
      <section class="scroller" ref={scroller} onScroll={onScroll} aria-label={t("conversation")} tabIndex={0}>
        <div class="column">
          {loadEarlier && (
            <button type="button" class="button earlier" disabled={earlier.busy} onClick={goBack}>
              {t("earlier")}
            </button>
          )}
          <ErrorMessage error={earlier.error} />
          {children}
        </div>
      </section>
      {away && <IconButton icon="down" class="to-end" label={t("latest")} onClick={toEnd} />}
    </div>
  );
}
