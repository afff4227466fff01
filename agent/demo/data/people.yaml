# Model-written. Any match with a real person is chance.
female: [Ada, Amara, Beatriz, Carol, Chiara, Dolores, Edith, Elena, Farah, Gloria, Hana, Imani, Ingrid, Joyce, Keiko, Leila, Lucia,
  Marisol, Maureen, Mei, Nadia, Noreen, Olga, Priya, Renee, Rosa, Ruth, Simone, Sunita, Teresa, Thuy, Vera, Wanda, Yolanda, Zofia]
male: [Abel, Andre, Arjun, Bernard, Carlos, Clifford, Darnell, Dmitri, Emeka, Eugene, Felix, Gordon, Hassan, Hiro, Ivan, Jerome, Joaquin,
  Kwame, Leon, Luis, Malcolm, Minh, Nolan, Omar, Pavel, Quentin, Rafael, Russell, Samir, Stanley, Tomas, Vernon, Walter, Wei, Yusuf]
family: [Abara, Alvarado, Andersen, Baptiste, Bellamy, Brennan, Castellano, Chaudhry, Cho, Dalton, Delacroix, Dombrowski, Eastman, Escobar,
  Farouk, Fitzgerald, Galloway, Greenberg, Haddad, Halvorsen, Huang, Ibarra, Iyer, Jankowski, Kaplan, Kimura, Kowalczyk, Lindqvist, Lombardi,
  Maddox, Mbeki, Montoya, Nakamura, Novak, Nwosu, Okafor, Oyelaran, Pappas, Petrov, Pham, Quintero, Rahman, Redfern, Rosales, Sandoval,
  Schaefer, Singh, Sorensen, Tanaka, Thibodeaux, Tran, Underhill, Valdez, Vasquez, Whitaker, Winslow, Yamamoto, Yilmaz, Zamora, Zielinski]
allergens: [Penicillin, Sulfamethoxazole, Codeine, Latex, Iodinated contrast, Peanut, Shellfish, Morphine, Cephalexin]
reactions: [hives, rash, swelling, itching]
routes: {tablet: Oral, capsule: Oral, inhaler: Inhalation, cream: Topical, gel: Topical, patch: Transdermal, injector: Subcutaneous, injection: Injection}
