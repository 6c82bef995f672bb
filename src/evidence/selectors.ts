/** Whether a parameter of this name holds the verb of a call. */
export function isAction(name: string): boolean {
  return /^(?:action|operation|op|command|cmd|method)$/i.test(name);
}

/** Whether a parameter of this name chooses what a tool does. */
export function isSelector(name: string): boolean {
  return isAction(name) || /^(?:mode|kind|type)$/i.test(name);
}
