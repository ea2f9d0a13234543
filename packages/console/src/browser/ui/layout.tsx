import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { listHref } from "../data/route.ts";

/** Takes the focus when a page opens, so that the keyboard and screen readers start from there. */
export function PageTitle({ children }: { children: string }) {
  const ref = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${children} · Flyte Apps`;
    ref.current?.focus();
    return () => {
      document.title = "Flyte Apps";
    };
  }, [children]);
  return (
    <h1 ref={ref} tabIndex={-1}>
      {children}
    </h1>
  );
}

export function Crumbs({ trail = [] }: { trail?: [label: string, href?: string][] }) {
  return (
    <nav class="crumbs" aria-label="Breadcrumb">
      <a href={listHref.value}>Apps</a>
      {trail.map(([label, href]) => (
        <span key={label}>{href ? <a href={href}>{label}</a> : label}</span>
      ))}
    </nav>
  );
}

export function Card({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title}>
      <header class="row">
        <h2 class="grow">{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}
