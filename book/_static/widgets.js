// Lets the widget manager run from the book's own files. Loaded between require.js and the manager.
{
  const folder = new URL("vendor/widgets", document.currentScript.src).href;
  requirejs.config({
    paths: { anywidget: `${folder}/anywidget`, "@jupyter-widgets/html-manager/dist": folder },
  });
}

// ipywidgets typesets its labels through MathJax 2's queue, which MathJax 3 does not have.
addEventListener("load", () => {
  if (window.MathJax) MathJax.Hub ??= { Queue() {} };
});
