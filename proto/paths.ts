/** Whether a directory is `root` or lies below it. Both are absolute, with symlinks resolved. */
export function isInside(directory: string, root: string): boolean {
  return directory === root || directory.startsWith(root.endsWith("/") ? root : `${root}/`);
}
