export default {
  register() {
    throw new Error("The licence is not one of ours");
  },
};
