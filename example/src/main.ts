const apples: number = 3;
document.body.textContent = `${apples} apples`;
