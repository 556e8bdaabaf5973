mod damage;
mod labs;
mod plays;
mod templates;
