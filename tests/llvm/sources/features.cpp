// Exceptions, virtual calls, templates and the standard library.
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>
struct Shape { virtual ~Shape() {} virtual double area() const = 0; };
template <int Sides> struct Polygon : Shape {
    double side = 1.5;
    double area() const override { if (side < 0) throw std::range_error("negative"); return Sides * side; }
};
double measure(std::map<int, double> &seen, int count) {
    static std::vector<std::unique_ptr<Shape>> shapes;
    try {
        for (int i = 0; i < count; i++) shapes.emplace_back(new Polygon<5>);
        for (auto &shape : shapes) seen[count++] = shape->area();
    } catch (const std::range_error &) { return -1; } catch (...) { throw; }
    return seen[0];
}
