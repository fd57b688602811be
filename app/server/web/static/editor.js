// The query editor's line numbers. The line of a syntax error is marked, and gets the cursor.
"use strict";

(() => {
  const editor = document.querySelector(".numbered"), [gutter, text] = editor.children;
  const lines = () => text.value.split("\n");

  function number() {
    gutter.replaceChildren(...lines().map((_, index) => Object.assign(document.createElement("span"), { textContent: index + 1 })));
    gutter.scrollTop = text.scrollTop;
  }

  text.oninput = number;
  text.onscroll = () => { gutter.scrollTop = text.scrollTop; };
  number();

  const fault = Number(editor.dataset.fault), marked = gutter.children[fault - 1];
  if (marked) {
    marked.ariaCurrent = "true";
    const end = lines().slice(0, fault).join("\n").length;
    text.setSelectionRange(end, end);
    text.focus();
    text.scrollTop = marked.offsetTop - text.clientHeight / 2;
  }
})();
