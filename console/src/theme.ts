import { createTheme, type CSSVariablesResolver } from "@mantine/core";

const small = { defaultProps: { size: "xs" } };

export const theme = createTheme({
  fontFamily: "Inter, system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono', ui-monospace, monospace",
  fontSizes: { xs: "12.5px", sm: "13.5px", md: "14px" },
  headings: { fontWeight: "600", sizes: { h1: { fontSize: "21px" }, h2: { fontSize: "14.5px" } } },
  primaryColor: "water",
  primaryShade: 7,
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  colors: {
    // prettier-ignore
    water: ["#eaf4ff", "#d3e7fd", "#a8cffa", "#7db7f7", "#5aa5f5", "#3390f0", "#1a7ce0", "#0b6bcb", "#0959aa", "#084a8d"],
    // prettier-ignore
    dark: ["#e3e8ef", "#c2cad6", "#9ba6b6", "#727e90", "#323b49", "#28303c", "#1c222c", "#151a22", "#10141b", "#0b0e13"],
    // prettier-ignore
    red: ["#fff1f0", "#ffdedb", "#ffb8b3", "#ff938c", "#ff7b72", "#ec5a51", "#d93d35", "#c62a24", "#a8201b", "#8a1a16"],
  },
  components: {
    Autocomplete: { defaultProps: { size: "xs", comboboxProps: { keepMounted: false } } },
    Button: { defaultProps: { size: "xs", fw: 550 } },
    Checkbox: small,
    CloseButton: { defaultProps: { "aria-label": "Close" } },
    FileInput: small,
    InputWrapper: {
      defaultProps: { inputWrapperOrder: ["label", "input", "description", "error"] },
    },
    Modal: {
      defaultProps: {
        centered: true,
        overlayProps: { backgroundOpacity: 0.4, color: "#0b0e13" },
        radius: 10,
        transitionProps: { duration: 0 },
      },
    },
    NativeSelect: small,
    PasswordInput: small,
    Popover: { defaultProps: { shadow: "md", transitionProps: { duration: 0 } } },
    Switch: { defaultProps: { size: "xs", withThumbIndicator: false } },
    Tabs: { defaultProps: { keepMounted: false } },
    Textarea: small,
    TextInput: small,
    Tooltip: {
      defaultProps: {
        openDelay: 400,
        fz: "xs",
        events: { hover: true, focus: true },
        transitionProps: { duration: 0 },
      },
    },
  },
});

/** Mantine's own greys are too faint to read. */
const readable = {
  "--mantine-color-text": "var(--text)",
  "--mantine-color-dimmed": "var(--muted)",
  "--mantine-color-placeholder": "var(--muted)",
  "--mantine-color-anchor": "var(--busy)",
  "--mantine-color-error": "var(--bad)",
};

export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: readable,
  dark: readable,
});
