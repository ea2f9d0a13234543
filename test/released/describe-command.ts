/** What a script may rely on in a commander Command and those under it, one fact to a line. */
export function describeCommand(command, parent = ""): string[] {
  const name = `${parent} ${command.name()}`.trim();
  const facts = [
    "is a command",
    ...command.aliases().map((alias) => `has the alias ${alias}`),
    ...command.registeredArguments.flatMap(describeArgument),
    ...command.options.flatMap(describeOption),
  ];
  return [...facts.map((fact) => `${name}: ${fact}`), ...command.commands.flatMap((sub) => describeCommand(sub, name))];
}

function describeArgument({ required, variadic }, index: number): string[] {
  const facts = ["is taken", !required && "may be left out", variadic && "may repeat"];
  return facts.filter(Boolean).map((fact) => `argument ${index + 1} ${fact}`);
}

function describeOption({ long, short, required, optional, envVar, defaultValue, argChoices = [] }): string[] {
  const facts = [
    (required || optional) && "takes a value",
    !required && "may stand alone",
    short && `is also ${short}`,
    envVar && `reads ${envVar}`,
    defaultValue !== undefined && `defaults to ${defaultValue}`,
    ...argChoices.map((choice) => `accepts ${choice}`),
  ];
  return facts.filter(Boolean).map((fact) => `${long} ${fact}`);
}
