import { Group, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

type PageProps = {
  title: string;
  /** Stands beside the title. */
  status?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
};

export function Page({ title, status, about, actions, children }: PageProps) {
  useDocumentTitle(`${title} · penstock`);
  return (
    <div className="page">
      <Group justify="space-between" align="flex-start" wrap="nowrap">
        <div>
          <Group gap="sm">
            <Title order={1}>{title}</Title>
            {status}
          </Group>
          {about && <div className="about">{about}</div>}
        </div>
        <Group gap="xs" justify="flex-end" flex="none">
          {actions}
        </Group>
      </Group>
      {children}
    </div>
  );
}

type CardProps = {
  title?: string;
  actions?: ReactNode;
  height?: number;
  grows?: boolean;
  children: ReactNode;
};

export function Card({ title, actions, height, grows, children }: CardProps) {
  return (
    <section className={grows ? "card grows" : "card"} style={{ height }} aria-label={title}>
      {title && (
        <header>
          <Title order={2}>{title}</Title>
          <Group gap="xs">{actions}</Group>
        </header>
      )}
      {children}
    </section>
  );
}

/** A row of labelled values. */
export function Facts({ facts, large }: { facts: Record<string, ReactNode>; large?: boolean }) {
  return (
    <dl className={large ? "card facts large" : "card facts"}>
      {Object.entries(facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value ?? "–"}</dd>
        </div>
      ))}
    </dl>
  );
}
