// The list of reviews closes like a menu: on Esc, or a click anywhere else.
const list = document.querySelector(".switch");

addEventListener("click", (event) => list?.contains(event.target) || list?.removeAttribute("open"));
addEventListener("keydown", (event) => event.key === "Escape" && list?.removeAttribute("open"));
