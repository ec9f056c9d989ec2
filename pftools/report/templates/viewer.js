// The map viewer. pftools/report/viewer.py writes its data. Users' text goes in as text only.
"use strict";

const TYPES = { uint8: Uint8Array, uint16: Uint16Array, int16: Int16Array, int32: Int32Array };
const MISSING = -32768;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

// Replace each reference to a deflated array by the array.
async function inflate(node) {
  if (!node || typeof node !== "object") return node;
  if (node.array) {
    const text = atob(document.getElementById(`array-${node.array}`).textContent);
    const bytes = new Blob([Uint8Array.from(text, (character) => character.charCodeAt(0))]);
    const stream = bytes.stream().pipeThrough(new DecompressionStream("deflate"));
    const values = new TYPES[node.dtype](await new Response(stream).arrayBuffer());
    return Object.assign(values, { shape: node.shape });
  }
  for (const key of Object.keys(node)) node[key] = await inflate(node[key]);
  return node;
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const transform = (m, p) => [0, 1, 2].map((r) => m[r][0] * p[0] + m[r][1] * p[1] + m[r][2] * p[2] + m[r][3]);

function cellAt(shape, x, y, z) {
  const i = Math.floor(x + 0.5), j = Math.floor(y + 0.5), k = Math.floor(z + 0.5);
  const inside = i >= 0 && j >= 0 && k >= 0 && i < shape[0] && j < shape[1] && k < shape[2];
  return inside ? (i * shape[1] + j) * shape[2] + k : -1;
}

// Interpolated between the eight nearest cells; white beyond the grid.
function greyAt(anatomy, x, y, z) {
  let grey = 0;
  for (let corner = 0; corner < 8; corner++) {
    const i = Math.floor(x) + (corner & 1), j = Math.floor(y) + ((corner >> 1) & 1), k = Math.floor(z) + (corner >> 2);
    const cell = cellAt(anatomy.shape, i, j, k);
    grey += (1 - Math.abs(x - i)) * (1 - Math.abs(y - j)) * (1 - Math.abs(z - k)) * (cell < 0 ? 255 : anatomy[cell]);
  }
  return grey;
}

// A function of a plane's pixels that reads a grid there. It allocates nothing per pixel.
function onPlane(inverse, worldAt, read) {
  const [o, a, b] = [[0, 0], [1, 0], [0, 1]].map((pixel) => transform(inverse, worldAt(...pixel)));
  const along = (axis, x, y) => o[axis] + x * (a[axis] - o[axis]) + y * (b[axis] - o[axis]);
  return (x, y) => read(along(0, x, y), along(1, x, y), along(2, x, y));
}

// A canvas that answers to pointers and to arrow keys.
function panel(viewer, row, title, width, height, { point, nudge }) {
  const figure = add(row, "figure");
  figure.style.flexGrow = width;
  const canvas = add(figure, "canvas", { width, height, tabIndex: 0 });
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", `${title}; arrow keys move the cursor`);
  const caption = add(figure, "figcaption", { className: "caption", textContent: title });
  const follow = (event) => {
    if (!event.buttons) return;
    const box = canvas.getBoundingClientRect();
    const within = (share, size) => Math.min(size - 1, Math.max(0, Math.floor(share * size)));
    point(within((event.clientX - box.left) / box.width, width), within((event.clientY - box.top) / box.height, height));
    viewer.draw();
  };
  canvas.onpointerdown = canvas.onpointermove = follow;
  canvas.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    nudge(...ARROWS[event.key]);
    viewer.draw();
  };
  return {
    caption,
    // `voxelAt` and `greyOf` take a pixel.
    paint(voxelAt, greyOf, cursor) {
      const context = canvas.getContext("2d"), image = context.createImageData(width, height), { data } = image;
      for (let y = 0, at = 0; y < height; y++) {
        for (let x = 0; x < width; x++, at += 4) {
          const colour = viewer.colour(voxelAt(x, y));
          if (colour) data.set(colour, at);
          else data[at] = data[at + 1] = data[at + 2] = greyOf(x, y);
          data[at + 3] = 255;
        }
      }
      context.putImageData(image, 0, 0);
      if (!cursor) return;
      const [x, y] = cursor.map(Math.floor), gap = Math.ceil(width / 60);
      context.fillStyle = "#00857a";
      context.fillRect(0, y, x - gap, 1);
      context.fillRect(x + gap + 1, y, width, 1);
      context.fillRect(x, 0, 1, y - gap);
      context.fillRect(x, y + gap + 1, 1, height);
    },
  };
}

// Each kind of view has `draw`, and `visit`, which moves its cursor to a voxel if it holds it.
function volumeView(viewer, volume) {
  const { shape, affine, inverse, anatomy, anatomyInverse, step, box: [low, high] } = volume;
  const places = volume.placeSteps, row = add(viewer.stage, "div", { className: "panels" });
  for (let cell = 1; cell < places.length; cell++) places[cell] += places[cell - 1];
  const centreOf = (cell) =>
    transform(affine, [Math.floor(cell / shape[2] / shape[1]), Math.floor(cell / shape[2]) % shape[1], cell % shape[2]]);
  const voxelSize = (axis) => Math.max(...affine[axis].slice(0, 3).map(Math.abs));
  let cursor = low.map((value, axis) => (value + high[axis]) / 2);

  function moveTo(world) {
    world = world.map((value, axis) => Math.min(high[axis], Math.max(low[axis], value)));
    const cell = cellAt(shape, ...transform(inverse, world));
    cursor = cell < 0 ? world : centreOf(cell);
    viewer.choose(cell < 0 ? -1 : places[cell], cursor);
  }

  const planes = [[0, 1, 2], [1, 0, 2], [2, 0, 1]].map(([axis, across, up]) => {
    const size = (along) => Math.round((high[along] - low[along]) / step);
    const worldAt = (x, y) =>
      Object.assign([...cursor], { [across]: low[across] + (x + 0.5) * step, [up]: high[up] - (y + 0.5) * step });
    const plane = panel(viewer, row, ["sagittal", "coronal", "axial"][axis], size(across), size(up), {
      point: (x, y) => moveTo(worldAt(x, y)),
      nudge: (x, y) => moveTo(Object.assign([...cursor], {
        [across]: cursor[across] + x * voxelSize(across), [up]: cursor[up] + y * voxelSize(up),
      })),
    });
    return () => {
      plane.caption.textContent = `${"xyz"[axis]} = ${Math.round(cursor[axis])}`;
      plane.caption.classList.toggle("sides", axis > 0);
      plane.paint(
        onPlane(inverse, worldAt, (i, j, k) => places[cellAt(shape, i, j, k)] ?? -1),
        onPlane(anatomyInverse, worldAt, (i, j, k) => greyAt(anatomy, i, j, k)),
        [(cursor[across] - low[across]) / step, (high[up] - cursor[up]) / step],
      );
    };
  });
  return {
    draw: () => planes.forEach((draw) => draw()),
    visit: (voxel) => places.includes(voxel) && moveTo(centreOf(places.indexOf(voxel))),
  };
}

function surfaceView(viewer, views, coordinates) {
  const row = add(viewer.stage, "div", { className: "panels cortex" });
  const choose = (voxel) => viewer.choose(voxel, voxel < 0 ? null : [...coordinates.subarray(3 * voxel, 3 * voxel + 3)]);
  let cursor = null;
  const painters = views.map((view) => {
    const [height, width] = view.places.shape;
    const point = (x, y) => {
      cursor = { view, at: [x, y] };
      choose(view.places[y * width + x]);
    };
    const nudge = (x, y) => {
      const from = cursor?.view === view ? cursor.at : [width >> 1, height >> 1];
      point(Math.min(width - 1, Math.max(0, from[0] + 6 * x)), Math.min(height - 1, Math.max(0, from[1] - 6 * y)));
    };
    const side = panel(viewer, row, view.title, width, height, { point, nudge });
    const pixelOf = (array) => (x, y) => array[y * width + x];
    return () => side.paint(pixelOf(view.places), pixelOf(view.grey), cursor?.view === view && cursor.at);
  });
  return {
    draw: () => painters.forEach((draw) => draw()),
    visit(voxel) {
      const view = views.find((each) => each.places.includes(voxel));
      const pixel = view?.places.indexOf(voxel), width = view?.places.shape[1];
      cursor = view && { view, at: [pixel % width, Math.floor(pixel / width)] };
      choose(voxel);
    },
  };
}

function parcelView(viewer, regions) {
  const list = add(viewer.stage, "div", { className: "regions", tabIndex: 0 });
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", "Regions, highest first");
  let order = [];
  const go = (voxel) => {
    viewer.choose(voxel, null);
    viewer.draw();
  };
  list.onkeydown = (event) => {
    const next = order[order.indexOf(viewer.voxel) - ARROWS[event.key]?.[1]];
    if (next === undefined) return;
    event.preventDefault();
    go(next);
    list.querySelector("[aria-selected=true]").scrollIntoView({ block: "nearest" });
  };
  return {
    visit: (voxel) => viewer.choose(voxel, null),
    draw() {
      const { values } = viewer.layer, scrolled = list.scrollTop;
      order = [...values.keys()].filter((voxel) => values[voxel] !== MISSING).sort((a, b) => values[b] - values[a]);
      const longest = Math.max(Math.abs(values[order[0]]), Math.abs(values[order.at(-1)]), 1);
      list.replaceChildren();
      for (const voxel of order) {
        const line = add(list, "div", { onclick: () => go(voxel) });
        line.setAttribute("role", "option");
        line.setAttribute("aria-selected", voxel === viewer.voxel);
        add(line, "span", { textContent: regions.labels[regions.codes[voxel]] });
        add(line, "span", { className: "number", textContent: viewer.format(voxel) });
        const bar = add(add(line, "span"), "i"), colour = viewer.colour(voxel);
        bar.style.width = `${(100 * Math.abs(values[voxel])) / longest}%`;
        if (colour) bar.style.background = `rgb(${colour})`;
      }
      list.scrollTop = scrolled;
    },
  };
}

async function start(root) {
  const settings = await inflate(JSON.parse(root.querySelector("script").textContent));
  const [menu, passing, peak, readout] = ["select", "input", "button", "output"].map((tag) => root.querySelector(tag));
  const text = (labelled, voxel) => labelled.labels[labelled.codes[voxel]];
  let world = null, thresholded, scale, colours;

  const viewer = {
    stage: root.querySelector(".stage"),
    voxel: -1,
    choose(voxel, coordinates) {
      [viewer.voxel, world] = [voxel, coordinates];
    },
    value: (voxel) => viewer.layer.values[voxel] / 10 ** viewer.layer.decimals,
    format: (voxel) => viewer.value(voxel).toFixed(Math.max(0, viewer.layer.decimals)),
    colour(voxel) {
      if (voxel < 0 || viewer.layer.values[voxel] === MISSING || (thresholded && !viewer.layer.shown[voxel])) return null;
      const [low, high] = scale.limits;
      const level = Math.min(1, Math.max(0, (viewer.value(voxel) - low) / (high - low)));
      return colours[Math.round(level * (colours.length - 1))];
    },
    draw() {
      views.forEach((view) => view.draw());
      const { layer, voxel } = viewer, analysed = voxel >= 0 && layer.values[voxel] !== MISSING;
      readout.textContent = [
        world && `(${world.map(Math.round).join(", ")}) mm`,
        voxel >= 0 && text(settings.regions, voxel),
        analysed ? `${layer.statistic} = ${viewer.format(voxel)}` : "not analysed",
        analysed && layer.p && `${layer.pName} = ${text(layer.p, voxel)}`,
      ].filter(Boolean).join(" · ");
    },
  };
  const views = [
    settings.surface && surfaceView(viewer, settings.surface, settings.coordinates),
    settings.volume && volumeView(viewer, settings.volume),
    settings.parcels && parcelView(viewer, settings.regions),
  ].filter(Boolean);

  function show(atPeak) {
    const layer = (viewer.layer = settings.layers[menu.selectedIndex]);
    thresholded = passing.checked;
    scale = layer.scales[thresholded ? "shown" : "all"];
    const codes = scale.colours.match(/.{6}/g), legend = root.querySelector(".legend").children;
    colours = codes.map((code) => code.match(/../g).map((pair) => parseInt(pair, 16)));
    legend[0].textContent = layer.statistic;
    [legend[1].textContent, legend[3].textContent] = scale.limits.map((limit) => limit.toPrecision(3));
    legend[2].style.background = `linear-gradient(90deg, #${codes.join(", #")})`;
    if (atPeak) views.forEach((view) => view.visit(layer.peak));
    viewer.draw();
  }

  // The cursor stays where it is when the map changes, so that maps can be compared.
  menu.onchange = passing.onchange = () => show(false);
  peak.onclick = () => show(true);
  passing.checked = settings.layers[menu.selectedIndex].shown.includes(1);
  show(true);
  root.classList.add("ready");
}

document.querySelectorAll(".viewer").forEach(start);
