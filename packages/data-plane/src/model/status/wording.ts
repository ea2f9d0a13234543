export function sentences(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function countReplicas(replicas: number): string {
  return `${replicas} replica${replicas === 1 ? "" : "s"}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
