//! Changes to a finished scene: a user's own title and labels, and several scenes on one page.

use super::scene::{NARROW, Role, Scene, Shape, TEXT_SIZE, TITLE_HEIGHT, fitted};

/// The texts that a user wants in place of a figure's own. An empty one removes the text.
#[derive(Clone, Default, PartialEq)]
pub struct Wording {
    pub title: Option<String>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
}

impl Shape {
    fn shift(&mut self, by: [f64; 2]) {
        let shift = |point: &mut [f64; 2]| *point = [point[0] + by[0], point[1] + by[1]];
        match self {
            Self::Line { points, .. } | Self::Dots { centres: points, .. } => {
                points.iter_mut().for_each(shift)
            }
            Self::Text { at, .. } => shift(at),
            Self::Image { area, .. } => {
                (area.left, area.top) = (area.left + by[0], area.top + by[1])
            }
        }
    }
}

impl Scene {
    /// Puts `scenes` on one page: two to a row if all are narrow, and else one below the other.
    pub fn of_several(scenes: Vec<Self>, pixels_wide: usize) -> Self {
        let widest = scenes.iter().map(|scene| scene.width).fold(0.0, f64::max);
        let columns = if widest <= NARROW { 2 } else { 1 };
        let (mut page, mut top) = (Self::new(columns as f64 * widest, pixels_wide), 0.0);
        for (number, scene) in scenes.into_iter().enumerate() {
            if number % columns == 0 {
                top = page.height;
            }
            let left = (number % columns) as f64 * widest + (widest - scene.width) / 2.0;
            page.add(scene, [left, top]);
        }
        // Their titles become headings.
        page.roles.retain(|&(_, role)| role != Role::Title);
        page
    }

    /// Draws another `scene` with its top left corner `at` a point.
    fn add(&mut self, mut scene: Self, at: [f64; 2]) {
        scene.shapes.iter_mut().for_each(|shape| shape.shift(at));
        let first = self.shapes.len();
        self.roles.extend(scene.roles.into_iter().map(|(index, role)| (first + index, role)));
        self.shapes.extend(scene.shapes);
        self.height = self.height.max(at[1] + scene.height);
    }

    /// Replaces the title, and the labels of all panels. A page without a title makes room for one.
    pub fn reword(&mut self, wording: &Wording) {
        let has_title = self.roles.iter().any(|&(_, role)| role == Role::Title);
        if let Some(title) = wording.title.as_ref().filter(|title| !has_title && !title.is_empty())
        {
            let below =
                std::mem::replace(self, Self { scale: self.scale, ..Self::new(self.width, 1) });
            self.title(title);
            self.add(below, [0.0, TITLE_HEIGHT]);
        }
        for &(index, role) in &self.roles {
            let new = match role {
                Role::Title => wording.title.as_ref().map(|title| self.fitted_title(title)),
                Role::XLabel { room } => {
                    wording.x_label.as_ref().map(|label| fitted(label, TEXT_SIZE, room))
                }
                Role::YLabel { room } => {
                    wording.y_label.as_ref().map(|label| fitted(label, TEXT_SIZE, room))
                }
            };
            if let (Some(new), Shape::Text { text, size, .. }) = (new, &mut self.shapes[index]) {
                (*text, *size) = new;
            }
        }
    }
}
