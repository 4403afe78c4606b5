// The canvas: what part of the photograph it shows, and how everything is drawn on it.
const COLOURS = { object: "#ff3b30", background: "#2f7bff" };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class View {
  constructor(canvas, width, height) {
    Object.assign(this, { canvas, width, height });
    this.fit();
  }

  fit() {
    this.show(this.width / 2, this.height / 2, this.width * 1.04, this.height * 1.04);
  }

  show(x, y, width, height) {
    this.centre = [x, y];
    this.scale = Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  toImage({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.canvas;
    const x = this.centre[0] + (offsetX - clientWidth / 2) / this.scale;
    const y = this.centre[1] + (offsetY - clientHeight / 2) / this.scale;
    return [x, y];
  }

  pan(across, down) {
    this.centre = [this.centre[0] - across / this.scale, this.centre[1] - down / this.scale];
  }

  zoom(factor, fixed = this.centre) {
    const smallest = 100 / Math.max(this.width, this.height);
    const change = clamp(this.scale * factor, smallest, 200) / this.scale;
    this.centre = this.centre.map((at, axis) => fixed[axis] + (at - fixed[axis]) / change);
    this.scale *= change;
  }

  draw(images, strokes, suggestion) {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.translate(canvas.width / 2, canvas.height / 2);
    pen.scale(this.scale * devicePixelRatio, this.scale * devicePixelRatio);
    pen.translate(-this.centre[0], -this.centre[1]);
    for (const [image, opacity] of images) {
      pen.globalAlpha = opacity;
      pen.drawImage(image, 0, 0, this.width, this.height);
    }
    Object.assign(pen, { globalAlpha: 0.9, lineCap: "round", lineJoin: "round" });
    for (const { label, radius, points } of strokes) {
      Object.assign(pen, { strokeStyle: COLOURS[label], lineWidth: 2 * radius });
      pen.beginPath();
      pen.moveTo(points[0][0] + 0.01, points[0][1]); // a line of no length would not be drawn
      points.forEach((point) => pen.lineTo(...point));
      pen.stroke();
    }
    if (suggestion) {
      const { x, y, size } = suggestion;
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 / this.scale });
      pen.setLineDash([6 / this.scale, 5 / this.scale]);
      pen.strokeRect(x - size / 2, y - size / 2, size, size);
    }
  }
}
