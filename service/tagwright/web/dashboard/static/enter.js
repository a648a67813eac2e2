// Storage is separate for each port, as cookies are not; see passes.py.
const { proof, destination } = document.currentScript.dataset;
localStorage.setItem("proof", proof);
location.replace(destination);
