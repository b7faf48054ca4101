import { Group, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { type Icon, IconMoon, IconPlugConnectedX, IconSun } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

import { Boundary } from "./Boundary";
import { IconButton } from "./IconButton";

type ShellProps = {
  navigation: ReactNode;
  footer: ReactNode;
  /** Why what is shown may be out of date. */
  outage: Error | null;
  children: ReactNode;
};

export function Shell({ navigation, footer, outage, children }: ShellProps) {
  const [path] = useLocation();
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === "dark" ? "light" : "dark";
  return (
    <div className="shell">
      <a className="skip" href="#view">
        Skip to the view
      </a>
      <nav className="sidebar" aria-label="Main">
        <Link href="/" className="brand">
          <img src="/logo.svg" alt="" width={24} height={24} />
          penstock
        </Link>
        {navigation}
        <Group className="sidebar-footer" gap={4} wrap="nowrap">
          {footer}
          <IconButton
            label={`Use the ${other} theme`}
            icon={other === "dark" ? IconMoon : IconSun}
            onClick={() => setColorScheme(other)}
          />
        </Group>
      </nav>
      <main id="view" tabIndex={-1}>
        {outage && (
          <div className="banner" data-tone="bad" role="alert">
            <IconPlugConnectedX size={16} />
            {outage.message}
          </div>
        )}
        <Boundary key={path}>{children}</Boundary>
      </main>
    </div>
  );
}

export function NavigationLink({
  href,
  icon: Picture,
  children,
}: {
  href: string;
  icon: Icon;
  children: string;
}) {
  const [path] = useLocation();
  const isCurrent =
    href === "/" ? path === "/" || path.startsWith("/pipelines") : path.startsWith(href);
  return (
    <Link href={href} className="navigation-link" aria-current={isCurrent ? "page" : undefined}>
      <Picture size={17} stroke={1.7} />
      {children}
    </Link>
  );
}
