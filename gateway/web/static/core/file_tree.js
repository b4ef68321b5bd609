// A list of files as a tree of folders. Pure.

/** Return the top folder: {folders, files}. Each folder below also has a `name`. */
export function treeOf(files) {
  const top = newFolder("");
  for (const file of files) {
    const names = file.path.split("/");
    const name = names.pop();
    let folder = top;
    for (const part of names) {
      if (!folder.folders.has(part)) folder.folders.set(part, newFolder(part));
      folder = folder.folders.get(part);
    }
    folder.files.push({ ...file, name });
  }
  return withLists(top);
}

const newFolder = (name) => ({ name, folders: new Map(), files: [] });

const withLists = (folder) => ({ ...folder, folders: [...folder.folders.values()].map(shortened) });

/** A folder that contains only a folder shares its row. */
function shortened(folder) {
  if (folder.files.length || folder.folders.size > 1) return withLists(folder);
  const [only] = folder.folders.values();
  return shortened({ ...only, name: `${folder.name}/${only.name}` });
}
