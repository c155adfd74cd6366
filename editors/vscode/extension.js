// Starts "crdsmith lsp" for each workspace folder.
"use strict";
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const clients = new Map();

// Without a folder, one server checks the open files.
function start(folder) {
  const command = workspace.getConfiguration("crdsmith").get("path");
  const below = folder ? folder.uri.fsPath.replaceAll("\\", "/").replace(/[[\]{}*?]/g, "[$&]") + "/" : "";
  const documentSelector = [{ scheme: "file", pattern: below + "**/*.{yaml,yml,json,tpl,go}" }];
  const client = new LanguageClient("crdsmith", { command, args: ["lsp"] }, { documentSelector, workspaceFolder: folder });
  clients.set(folder?.uri.toString(), client);
  client.start();
}

exports.activate = (context) => {
  (workspace.workspaceFolders ?? [undefined]).forEach(start);
  context.subscriptions.push(
    workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      for (const folder of removed) {
        clients.get(folder.uri.toString())?.stop();
        clients.delete(folder.uri.toString());
      }
      added.forEach(start);
    }),
  );
};

exports.deactivate = () => Promise.all([...clients.values()].map((client) => client.stop()));
