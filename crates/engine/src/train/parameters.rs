//! A module's parameters as a list of vectors, in the order of its fields.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Gradients, Tensor};

/// The values of the parameters, outside any graph.
pub(super) fn values(module: &impl Module) -> Vec<Tensor<1>> {
    struct Collect(Vec<Tensor<1>>);

    impl ModuleVisitor for Collect {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.0.push(param.val().without_autodiff().reshape([-1]));
        }
    }

    let mut collect = Collect(Vec::new());
    module.visit(&mut collect);
    collect.0
}

/// Gives the parameters other values.
pub(super) fn replace<M: Module>(module: M, values: impl IntoIterator<Item = Tensor<1>>) -> M {
    let mut values = values.into_iter();
    update(module, None, |old, _| values.next().unwrap_or(old))
}

/// Replaces each parameter by what `update` makes of it and of its gradient, if it has one.
pub(super) fn update<M: Module>(
    module: M,
    gradients: Option<&mut Gradients>,
    update: impl FnMut(Tensor<1>, Option<Tensor<1>>) -> Tensor<1>,
) -> M {
    struct Update<'a, F>(Option<&'a mut Gradients>, F);

    impl<F: FnMut(Tensor<1>, Option<Tensor<1>>) -> Tensor<1>> ModuleMapper for Update<'_, F> {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let (id, old, mapper) = param.consume();
            let (shape, is_trained) = (old.shape(), old.is_require_grad());
            let gradient = self.0.as_mut().and_then(|gradients| old.grad_remove(gradients));
            let new = self.1(
                old.without_autodiff().reshape([-1]),
                gradient.map(|gradient| gradient.reshape([-1])),
            );
            Param::from_mapped_value(
                id,
                new.reshape(shape).autodiff().set_require_grad(is_trained),
                mapper,
            )
        }
    }

    module.map(&mut Update(gradients, update))
}
