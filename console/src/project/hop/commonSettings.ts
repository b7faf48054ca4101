import { type Schema, settingsOf } from "../form/settings";

const text = (title: string, description = ""): Schema => ({ type: "string", title, description });
const flag = (title: string, description: string, fallback = false): Schema => ({
  type: "boolean",
  title,
  description,
  default: fallback,
});
const settings = (properties: Record<string, Schema>) => settingsOf({ properties });

const parameters: Schema = {
  title: "Parameters",
  description: "Variables that a run can be given.",
  items: {
    properties: {
      name: text("Name"),
      default_value: text("Default"),
      description: text("Description"),
    },
  },
};

/** The settings that Hop keeps for every file, node or hop of a kind. */
export const COMMON = {
  pipeline: settings({
    "info/description": text("Description"),
    "info/parameters/parameter": parameters,
  }),
  workflow: settings({ description: text("Description"), "parameters/parameter": parameters }),
  transform: settings({
    description: text("Description"),
    distribute: flag(
      "Distribute rows",
      "Deals rows out over the outgoing hops. Otherwise each hop gets all of them.",
      true,
    ),
    copies: text("Copies", "How many copies of it run."),
  }),
  action: settings({
    description: text("Description"),
    parallel: flag("Parallel", "Starts the actions that follow at the same time."),
  }),
  hop: settings({ enabled: flag("Enabled", "A disabled hop is drawn, but not followed.", true) }),
  errors: settings({
    descriptions_valuename: text("Field for the description"),
    fields_valuename: text("Field for the failed field's name"),
    codes_valuename: text("Field for the code"),
    nr_valuename: text("Field for the number of errors"),
    max_errors: text("Most errors", "With more, the run fails."),
  }),
  note: settings({ note: text("Text") }),
};
