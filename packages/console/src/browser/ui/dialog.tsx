import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../data/use-task.ts";
import { Button } from "./button.tsx";
import { Problem } from "./notices.tsx";

interface Props {
  title: string;
  /** The label of the button that goes ahead. */
  verb: string;
  look?: "wide" | "cover";
  destroys?: boolean;
  blocked?: boolean;
  /** If it throws, the dialog stays open and shows why. */
  onConfirm: () => Promise<unknown>;
  /** Without it, the dialog cannot be dismissed. */
  onClose?: () => void;
  children: ComponentChildren;
}

/** A modal question. The browser keeps the focus inside it, and gives it back afterwards. */
export function Dialog({ title, verb, look, destroys, blocked, onConfirm, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { busy, error, run } = useAction();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);

  function submit(event: Event) {
    event.preventDefault();
    if (!blocked) void run(() => onConfirm().then(onClose));
  }

  return (
    <dialog ref={ref} class={look} aria-labelledby={titleId} onClose={onClose ?? (() => ref.current?.showModal())}>
      <form class="stack" onSubmit={submit}>
        {/* A wide dialog is read first, and its first button would show env values to a second Enter. */}
        <h2 id={titleId} tabIndex={look === "wide" ? -1 : undefined}>
          {title}
        </h2>
        {children}
        <Problem error={error} />
        <footer class="row">
          {onClose && <Button onClick={onClose}>Cancel</Button>}
          <Button type="submit" look={destroys ? "danger" : "primary"} disabled={blocked} aria-busy={busy}>
            {verb}
          </Button>
        </footer>
      </form>
    </dialog>
  );
}
